/* What the files of the state machine share. */
#pragma once

#include "sessions/lifecycle/lifecycle.h"

/* machine.c runs one at a time. Each ends in step_done. */
typedef void lifecycle_step(struct sandbox *sandbox);

/* machine.c */
void step_done(struct sandbox *sandbox);
/* A NULL `reason` keeps the one that it has. */
void set_state(struct sandbox *sandbox, enum sandbox_state state, const char *reason);
/* Fails the calls that wait for it. */
void note_failure(struct sandbox *sandbox, const struct error *err);
void back_off(struct sandbox *sandbox);
void drop_link(struct sandbox *sandbox);
void leave_guest(struct sandbox *sandbox);
bool should_run(const struct sandbox *sandbox);
bool is_draining(const struct sandbox *sandbox);

/* start.c */
lifecycle_step boot_guest, wake_guest, connect_to_guest;
void plan_start(struct sandbox *sandbox);
/* For one that is starting, and has no guest running yet. */
void abandon_start(struct sandbox *sandbox, const struct error *err);

/* stop.c */
lifecycle_step begin_draining, stop_guest, hibernate_guest;
/* Nothing more is taken from the guest. What it has not delivered is lost with `loss_reason`. */
void finish_with_guest(struct sandbox *sandbox, const char *loss_reason);
/* For one whose workload is frozen, and whose events are all committed. */
void sandbox_park(struct sandbox *sandbox, enum suspend_mode mode);

/* suspend.c */
/* As far as the server can tell. */
bool sandbox_seems_idle(const struct sandbox *sandbox);

/* restore.c */
lifecycle_step stage_files, replace_files;
/* It keeps the snapshot until it has what that holds. */
void restore_plan(struct sandbox *sandbox, struct snapshot *snapshot);
void restore_end(struct sandbox *sandbox);

/* end.c */
lifecycle_step remove_files, remove_all;
void sandbox_expire(struct sandbox *sandbox);
