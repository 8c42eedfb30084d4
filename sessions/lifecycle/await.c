/* Waiting until a sandbox can take a call. */
#include "base/clock.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/link.h"

#define AWAIT_MS 60000

struct await {
	call_step *next;
	unsigned failures;
};

static int check_progress(const struct call *call, const struct await *await, struct error *err)
{
	const struct sandbox *sandbox = call->sandbox;
	if (sandbox->failures != await->failures) {
		*err = sandbox->failure;
		return -1;
	}
	if (call->expired)
		return fail(err, E_UNAVAILABLE,
			    "sandbox \"%s\" has not answered for %d s; try again%s%s",
			    sandbox->row.id, AWAIT_MS / 1000,
			    sandbox->failure.code != E_NONE ? ". The last failure: " : "",
			    sandbox->failure.message);
	return sandbox_check_alive(sandbox, err);
}

bool sandbox_takes_work(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_RUNNING && link_is_ready(sandbox->link) &&
	       sandbox->holder == NULL;
}

bool sandbox_is_paused(const struct sandbox *sandbox)
{
	return sandbox->holder != NULL || sandbox->row.mode != SUSPEND_DISK;
}

/* A copy of files or memory takes as long as it takes. */
static bool is_being_copied(const struct sandbox *sandbox)
{
	return sandbox->holder != NULL || (sandbox->busy && (sandbox->restoring != NULL ||
							     sandbox->row.mode == SUSPEND_MEMORY));
}

/* A keyed change reaches a guest only once the journal says that one runs. */
static bool takes_call(const struct sandbox *sandbox, const struct call *call)
{
	return sandbox_takes_work(sandbox) &&
	       (call->claim == NULL || !(sandbox->unsaved || sandbox->busy));
}

static void await_step(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	struct await *await = call->state;
	struct error err;
	/* What goes wrong for a holder is its own to report. */
	if (sandbox->holder != NULL)
		await->failures = sandbox->failures;
	if (is_being_copied(sandbox))
		call_set_deadline(call, AWAIT_MS);
	if (takes_call(sandbox, call)) {
		sandbox->used_at = clock_steady_ms();
		call_clear_deadline(call);
		await->next(call);
	} else if (check_progress(call, await, &err) < 0) {
		call_fail(call, &err);
	} else {
		sandbox->wanted |= !sandbox_takes_work(sandbox);
		sandbox_advance(sandbox);
		call_wait(call, &sandbox->waiters, await_step);
	}
}

void sandbox_await_running(struct call *call, call_step *next)
{
	struct await *await = call_new_state(call, sizeof *await);
	*await = (struct await){.next = next, .failures = call->sandbox->failures};
	if (!takes_call(call->sandbox, call))
		call_set_deadline(call, AWAIT_MS);
	await_step(call);
}
