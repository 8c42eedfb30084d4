/* Stopping a guest, or leaving it frozen, or saving its memory. */
#include "backends/run.h"
#include "base/clock.h"
#include "base/net/loop.h"
#include "sessions/lifecycle/drain.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/link/link.h"
#include "sessions/process.h"
#include "sessions/sessions.h"

void finish_with_guest(struct sandbox *sandbox, const char *loss_reason)
{
	leave_guest(sandbox);
	sandbox->loss_reason = loss_reason;
	sandbox_let_exits_through(sandbox);
	if (sandbox->retry != NULL)
		timer_stop(sandbox->retry);
}

const char *sandbox_stop_reason(const struct sandbox *sandbox)
{
	if (sandbox->row.staged)
		return "rolled_back";
	return sandbox->expiring ? "sandbox_expired" : LINK_REASON_STOPPED;
}

static void on_stopped(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err != NULL) {
		note_failure(sandbox, err);
		back_off(sandbox);
	} else if (sandbox->row.state == SANDBOX_SUSPENDING) {
		sandbox->epoch[0] = '\0';
		sandbox->row.stopped_at = clock_wall_ms();
		processes_lose_others(sandbox, sandbox->loss_reason);
		set_state(sandbox, sandbox->boot_failed ? SANDBOX_FAILED : SANDBOX_SUSPENDED, NULL);
	}
	step_done(sandbox);
}

void stop_guest(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_STOP, &sandbox->box, on_stopped, sandbox);
}

static void on_drained(struct sandbox *sandbox)
{
	finish_with_guest(sandbox, sandbox_stop_reason(sandbox));
	sandbox_advance(sandbox);
}

void begin_draining(struct sandbox *sandbox)
{
	sandbox->drain = drain_start(sandbox, on_drained);
	sandbox_let_exits_through(sandbox);
	if (link_is_ready(sandbox->link))
		link_stop_workload(sandbox->link);
	step_done(sandbox);
}

void sandbox_stop(struct sandbox *sandbox, const char *why)
{
	struct sandbox_row *row = &sandbox->row;
	bool is_hibernating = row->state == SANDBOX_SUSPENDING && row->mode == SUSPEND_MEMORY;
	if (should_run(sandbox) || sandbox_is_parked(sandbox) || is_hibernating) {
		/* A guest that is in an image had delivered everything before it was saved. */
		if (row->mode == SUSPEND_MEMORY)
			finish_with_guest(sandbox, sandbox_stop_reason(sandbox));
		sandbox->delivered_all = row->mode == SUSPEND_MEMORY && !should_run(sandbox);
		row->mode = SUSPEND_DISK;
		set_state(sandbox, SANDBOX_SUSPENDING, why);
	}
	sandbox_advance(sandbox);
}

/* Nothing is recorded until here: a new server would connect, and that thaws the workload. */
void sandbox_park(struct sandbox *sandbox, enum suspend_mode mode)
{
	drop_link(sandbox);
	sandbox->row.mode = mode;
	set_state(sandbox, mode == SUSPEND_MEMORY ? SANDBOX_SUSPENDING : SANDBOX_SUSPENDED,
		  REASON_SUSPENDED_BY_CALLER);
	sandbox_advance(sandbox);
}

static void on_hibernated(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	bool still_meant = sandbox->row.state == SANDBOX_SUSPENDING &&
			   sandbox->row.mode == SUSPEND_MEMORY && !sessions_are_stopping();
	if (still_meant && err == NULL) {
		set_state(sandbox, SANDBOX_SUSPENDED, NULL);
	} else if (still_meant && sandbox->may_stay_frozen &&
		   (err->code == E_CONFLICT || err->code == E_NO_SPACE)) {
		sandbox->row.mode = SUSPEND_FREEZE;
		set_state(sandbox, SANDBOX_SUSPENDED, err->message);
	} else if (still_meant) {
		struct error cause = *err;
		if (cause.code != E_NO_SPACE && cause.code != E_CONFLICT)
			cause.code = E_UNAVAILABLE;
		error_wrap(&cause, "cannot save the memory of sandbox \"%s\"", sandbox->row.id);
		note_failure(sandbox, &cause);
		plan_start(sandbox);
	}
	step_done(sandbox);
}

void hibernate_guest(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_HIBERNATE, &sandbox->box, on_hibernated, sandbox);
}
