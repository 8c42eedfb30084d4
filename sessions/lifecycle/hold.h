/* A call that suspends, snapshots or rolls back a sandbox has it to itself. Until the call ends or
 * releases it, other calls that need the guest wait, and nothing wakes it.
 *
 * Each of these runs `next` or fails the call. They use the call's deadline, but not its state. */
#pragma once

#include "sessions/lifecycle/lifecycle.h"

/* The sandbox is then running or at rest. */
void hold_take(struct call *call, call_step *next);
/* Takes and borrows, at once, a sandbox that is known to be free. */
void hold_seize(struct call *call);
/* Lets the calls that are with the guest finish, if they do so soon. */
void hold_await_quiet(struct call *call, call_step *next);
/* Stops the workload until the release, and waits until all that it did is committed. With `keep`,
 * it stays so when the link is closed. For a running sandbox. */
void hold_freeze(struct call *call, bool keep, call_step *next);
/* Fails if the workload may have run since hold_freeze, or the sandbox has left its rest. */
int hold_check_still(const struct call *call, struct error *err);
/* Asks the guest, through a server operation. hold_answer then has the result. */
void hold_ask(struct call *call, const char *operation, json_t *args, call_step *next);
const json_t *hold_answer(const struct call *call);
/* Waits until the backend is not at work on the box, and keeps it so until hold_return_box. */
void hold_borrow_box(struct call *call, call_step *next);
void hold_return_box(struct call *call);
/* Waits until the steps that the sandbox's state asks for have brought it to rest. */
void hold_await_rest(struct call *call, call_step *next);
