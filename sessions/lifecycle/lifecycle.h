/* A sandbox's life. A state is recorded before it is acted on, and acting on it twice is harmless,
 * so a new server simply carries on from what the journal says. */
#pragma once

#include "sessions/sandbox.h"

/* machine.c */

/* Takes the next step toward what its state asks for. Safe at any time. */
void sandbox_advance(struct sandbox *sandbox);
/* Whether it has no process that runs, and nothing is left to do for it. */
bool sandbox_is_at_rest(const struct sandbox *sandbox);
/* Drops every link, since the server is leaving. */
void sandboxes_let_go(void);

/* start.c */

/* For one that was just added. It starts with what `snapshot` holds, unless that is NULL. */
void sandbox_begin(struct sandbox *sandbox, struct snapshot *snapshot);
/* The link reports here. `violation` is NULL unless the guest broke the protocol. */
void sandbox_link_ready(struct sandbox *sandbox);
void sandbox_link_lost(struct sandbox *sandbox, const struct error *violation);

/* stop.c */

/* Ends its workload, stores what its guest still holds, and then stops it. Processes that were
 * running or suspended become lost. `why` is for people. */
void sandbox_stop(struct sandbox *sandbox, const char *why);
/* The `reason` of a process that a stop ends. */
const char *sandbox_stop_reason(const struct sandbox *sandbox);

/* end.c */

void sandbox_delete(struct sandbox *sandbox);

/* await.c */

/* Whether a caller's work may go to its guest now. */
bool sandbox_takes_work(const struct sandbox *sandbox);
/* Whether its processes are suspended, or may be about to be. */
bool sandbox_is_paused(const struct sandbox *sandbox);
/* Runs `next` once call->sandbox takes work, waking it if need be; or fails the call. It uses the
 * call's state and deadline. */
void sandbox_await_running(struct call *call, call_step *next);

/* hold.c */

/* Lets others at the sandbox, if this call has it to itself. */
void hold_release(struct call *call);

/* sweep.c */

void sweep_start(void);
void sweep_stop(void);
