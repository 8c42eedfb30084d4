/* Suspending and resuming, at a caller's word or for idleness. */
#include "sessions/handlers.h"
#include "sessions/lifecycle/hold.h"
#include "sessions/lifecycle/steps.h"

#include <string.h>

static enum suspend_mode requested_mode(const struct call *call)
{
	const char *name = json_get_text(call->args, "mode", "");
	for (enum suspend_mode mode = SUSPEND_DISK; mode <= SUSPEND_MEMORY; mode++)
		if (strcmp(name, suspend_mode_name(mode)) == 0)
			return mode;
	return sandbox_can_suspend(call->sandbox, SUSPEND_MEMORY) ? SUSPEND_MEMORY : SUSPEND_FREEZE;
}

static void park(struct call *call)
{
	sandbox_park(call->sandbox, requested_mode(call));
	hold_await_rest(call, get_sandbox);
}

static void stop(struct call *call)
{
	sandbox_stop(call->sandbox, REASON_SUSPENDED_BY_CALLER);
	hold_await_rest(call, get_sandbox);
}

static void keep_processes(struct call *call)
{
	call->sandbox->parking = true;
	call->sandbox->may_stay_frozen = json_object_get(call->args, "mode") == NULL;
	hold_freeze(call, true, park);
}

/* With nothing to keep, the disk is the best place. */
static void choose_mode(struct call *call)
{
	if (json_get_bool(hold_answer(call), "idle") && sandbox_seems_idle(call->sandbox))
		stop(call);
	else
		keep_processes(call);
}

static void suspend_held(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	enum suspend_mode mode = requested_mode(call);
	bool names_mode = json_object_get(call->args, "mode") != NULL;
	if (mode == SUSPEND_DISK) {
		hold_await_quiet(call, stop);
	} else if (!names_mode && sandbox_seems_idle(sandbox)) {
		hold_ask(call, "askIfIdle", json_object(), choose_mode);
	} else if (sandbox->row.state == SANDBOX_RUNNING) {
		keep_processes(call);
	} else if (names_mode && sandbox_is_parked(sandbox) && sandbox->row.mode != mode) {
		hold_release(call);
		sandbox_await_running(call, suspend_sandbox);
	} else {
		get_sandbox(call);
	}
}

void suspend_sandbox(struct call *call)
{
	if (sandbox_can_suspend(call->sandbox, requested_mode(call)))
		hold_take(call, suspend_held);
	else
		call_refuse(
			call, E_UNSUPPORTED,
			"sandbox \"%s\" cannot save its memory, which takes gVisor or QEMU; use "
			"the mode freeze or disk",
			call->sandbox->row.id);
}

void resume_sandbox(struct call *call)
{
	sandbox_await_running(call, get_sandbox);
}

bool sandbox_seems_idle(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_RUNNING && TAILQ_EMPTY(&sandbox->processes) &&
	       sandbox->starts_being_recorded == 0 && sandbox->open_calls == 0;
}

static void stop_if_idle(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	if (json_get_bool(hold_answer(call), "idle") && sandbox_seems_idle(sandbox) &&
	    !sandbox->wanted)
		sandbox_stop(sandbox, "it was idle");
	call_succeed(call, NULL);
}

/* Only the guest knows of a process that has escaped its keeper, or of files in memory. */
static void ask_if_idle(struct call *call)
{
	hold_ask(call, "askIfIdle", json_object(), stop_if_idle);
}

void suspend_if_idle(struct call *call)
{
	if (sandbox_takes_work(call->sandbox) && sandbox_seems_idle(call->sandbox))
		hold_take(call, ask_if_idle);
	else
		call_succeed(call, NULL);
}
