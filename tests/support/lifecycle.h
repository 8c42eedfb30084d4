/* Shorthands for suspending, snapshots and forks. */
#pragma once

#include "tests/support/e2e.h"

/* Prints 1, 2, 3... from a variable in its memory, a line for each line of input. */
#define COUNTER "n=0; while read -r _; do echo $((++n)); done"

const char *state_of(const char *sandbox);
/* Suspends "box", in the default way if `mode` is NULL. */
struct reply *box_suspend(const char *mode);
void box_snapshot(const char *id);
/* The standard output of a command in the session "s". */
const char *session_output(const char *sandbox, const char *command);

/* Runs COUNTER in "box" across this many suspends and wakes, with a restart of the server among
 * them, and checks its log. */
void check_counter_continues(const char *mode, int cycles);
/* Forks "box" and rolls it back. It leaves "fork" and the snapshot "saved". */
void check_fork_and_rollback(void);
