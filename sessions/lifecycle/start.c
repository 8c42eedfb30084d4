/* Booting or waking a guest, and keeping a link to it. */
#include "backends/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/link/link.h"
#include "sessions/network/egress.h"
#include "sessions/sessions.h"

#include <unistd.h>

/* This many short-lived links in a row, each ended by a bad frame, and the guest is given up. */
#define VIOLATIONS_MAX 3

void plan_start(struct sandbox *sandbox)
{
	sandbox->needs_boot = sandbox->row.mode == SUSPEND_DISK;
	sandbox->booted = false;
	sandbox->woken = false;
	sandbox->delivered_all = false;
	sandbox->boot_failed = false;
	sandbox->violations = 0;
	sandbox->loss_reason = NULL;
	set_state(sandbox, SANDBOX_STARTING, "");
}

void sandbox_begin(struct sandbox *sandbox, struct snapshot *snapshot)
{
	if (snapshot != NULL)
		restore_plan(sandbox, snapshot);
	plan_start(sandbox);
	sandbox_advance(sandbox);
}

void abandon_start(struct sandbox *sandbox, const struct error *err)
{
	note_failure(sandbox, err);
	if (sandbox->row.state != SANDBOX_STARTING)
		return;
	if (sandbox->row.key == 0)
		set_state(sandbox, SANDBOX_DELETING, err->message);
	else
		set_state(sandbox,
			  sandbox->row.mode == SUSPEND_DISK ? SANDBOX_FAILED : SANDBOX_SUSPENDED,
			  err->message);
}

/* The guest is dead or useless. If it was booted for a call and never answered, the boot failed. */
static void give_up_guest(struct sandbox *sandbox, const char *loss_reason,
			  const struct error *cause)
{
	if (sandbox->row.state == SANDBOX_STARTING && sandbox->booted) {
		struct error err = *cause;
		if (!sandbox->definition_refused)
			err.code = E_UNAVAILABLE;
		error_wrap(&err, "sandbox \"%s\" did not start", sandbox->row.id);
		note_failure(sandbox, &err);
		sandbox->boot_failed = true;
	}
	finish_with_guest(sandbox, loss_reason);
	sandbox->row.mode = SUSPEND_DISK;
	if (should_run(sandbox))
		set_state(sandbox, SANDBOX_SUSPENDING, cause->message);
}

static void on_booted(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	sandbox->definition_refused =
		err != NULL &&
		(err->code == E_INVALID || err->code == E_FORBIDDEN || err->code == E_NOT_FOUND);
	if (err != NULL && should_run(sandbox) && !sessions_are_stopping())
		give_up_guest(sandbox, "sandbox_died", err);
	step_done(sandbox);
}

void boot_guest(struct sandbox *sandbox)
{
	sandbox->needs_boot = false;
	sandbox->booted = true;
	backend_run(sandbox->backend, TASK_BOOT, &sandbox->box, on_booted, sandbox);
}

static void on_woken(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	sandbox->woken = err == NULL;
	if (err != NULL && should_run(sandbox) && !sessions_are_stopping()) {
		struct error cause = *err;
		cause.code = E_UNAVAILABLE;
		error_wrap(&cause,
			   "sandbox \"%s\" did not wake; try again, or suspend it to disk to give "
			   "up its processes",
			   sandbox->row.id);
		if (err->code == E_NOT_FOUND)
			give_up_guest(sandbox, "sandbox_died", err);
		else
			abandon_start(sandbox, &cause);
	}
	step_done(sandbox);
}

void wake_guest(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_WAKE, &sandbox->box, on_woken, sandbox);
}

/* An earlier server died during this boot. No guest has taken a keyed change (see await.c), so
 * booting again is no stop, and leaves none in doubt. */
static bool is_boot_interrupted(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_STARTING && sandbox->row.mode == SUSPEND_DISK &&
	       !sandbox->booted;
}

static void on_remains_cleared(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err == NULL)
		sandbox->needs_boot = true;
	else if (should_run(sandbox) && !sessions_are_stopping())
		give_up_guest(sandbox, "sandbox_died", err);
	step_done(sandbox);
}

static void on_connected(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (!(should_run(sandbox) || is_draining(sandbox)) || sessions_are_stopping()) {
		if (err == NULL)
			close(fd);
	} else if (err == NULL) {
		sandbox->link = link_open(sandbox, fd);
	} else if (err->code == E_NOT_FOUND && is_boot_interrupted(sandbox)) {
		backend_run(sandbox->backend, TASK_STOP, &sandbox->box, on_remains_cleared,
			    sandbox);
		return;
	} else if (err->code == E_NOT_FOUND) {
		give_up_guest(sandbox, "sandbox_died", err);
	} else {
		log_warn("link_unavailable", "sandbox", sandbox->row.id, "error", err->message);
		sandbox->failure = *err;
		back_off(sandbox);
	}
	step_done(sandbox);
}

void connect_to_guest(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_CONNECT, &sandbox->box, on_connected, sandbox);
}

void sandbox_link_ready(struct sandbox *sandbox)
{
	sandbox->links++;
	sandbox->used_at = clock_steady_ms();
	sandbox->row.mode = SUSPEND_DISK;
	if (sandbox->row.state == SANDBOX_STARTING)
		set_state(sandbox, SANDBOX_RUNNING, "");
	if (is_draining(sandbox))
		link_stop_workload(sandbox->link);
	else
		egress_apply(sandbox);
	sandbox->wanted = false;
	waiters_wake(&sandbox->waiters);
	sandbox_advance(sandbox);
}

void sandbox_link_lost(struct sandbox *sandbox, const struct error *violation)
{
	if (link_has_lasted(sandbox->link)) {
		sandbox->retries = 0;
		sandbox->violations = 0;
	}
	drop_link(sandbox);
	back_off(sandbox);
	if (violation != NULL) {
		log_warn("link_violation", "sandbox", sandbox->row.id, "error", violation->message);
		struct error cause = *violation;
		error_wrap(&cause, "its guest broke the link's protocol");
		if (++sandbox->violations >= VIOLATIONS_MAX)
			give_up_guest(sandbox, "link_failed", &cause);
	}
	sandbox_advance(sandbox);
}
