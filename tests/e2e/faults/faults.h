/* What the tests of faults share. */
#pragma once

#include "tests/support/e2e.h"

#include <sys/resource.h>

/* Into every program that the test starts from now on. */
void preload(const char *library);

/* Puts this much of tests/support/known.h's sequence in the box's file "known". */
void box_create_known(size_t length);
/* Waits for the process, which must exit with 0 and have exactly that much of it in its log. */
void assert_whole_log(const char *id, size_t length);
/* SQLite finds no fault in the database, nor the server in its audit trail and logs. */
void assert_journal_intact(void);
/* Waits for a moment in which the process uses next to no CPU. */
void assert_no_spin(pid_t pid);
/* Sets a soft limit of the server or of a guest. RLIM_INFINITY stands for the hard one. */
void set_limit(pid_t pid, int resource, rlim_t value);
/* For a server that leaves by itself. It must exit with 1. */
void server_wait_failure(void);

/* `usual`, times $SANDBAR_FAULT_ROUNDS. */
size_t fault_rounds(size_t usual);
/* Seeded with $SANDBAR_FAULT_SEED. */
struct random fault_random(void);
