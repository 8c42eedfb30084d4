/* What follows from a sandbox's state. lifecycle/ changes it. */
#include "sessions/sandbox.h"
#include "sessions/sessions.h"

enum sandbox_state sandbox_shown_state(const struct sandbox *sandbox)
{
	enum sandbox_state state = sandbox->row.state;
	bool in_passing =
		(state == SANDBOX_RUNNING && sandbox->parking) ||
		(state != SANDBOX_EXPIRED && sandbox_is_stopped(sandbox) && sandbox->expiring);
	return in_passing ? SANDBOX_SUSPENDING : state;
}

bool sandbox_is_stopped(const struct sandbox *sandbox)
{
	const struct sandbox_row *row = &sandbox->row;
	return (row->state == SANDBOX_SUSPENDED && row->mode == SUSPEND_DISK) ||
	       row->state == SANDBOX_FAILED || row->state == SANDBOX_EXPIRED;
}

bool sandbox_is_parked(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_SUSPENDED && sandbox->row.mode != SUSPEND_DISK;
}

bool sandbox_can_suspend(const struct sandbox *sandbox, enum suspend_mode mode)
{
	const struct backend *backend = sandbox->backend;
	return mode != SUSPEND_MEMORY ||
	       (backend->saves_memory != NULL && backend->saves_memory(sandbox->row.settings));
}

int sandbox_check_reachable(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox != NULL && sandbox->row.state == SANDBOX_DELETING)
		return fail(err, E_NOT_FOUND, "sandbox \"%s\" was deleted", sandbox->row.id);
	if (sessions_are_stopping())
		return fail(err, E_UNAVAILABLE, "the server is shutting down; try again");
	return 0;
}

int sandbox_check_alive(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox_check_reachable(sandbox, err) < 0)
		return -1;
	if (sandbox->expiring || sandbox->row.state == SANDBOX_EXPIRED)
		return fail(
			err, E_GONE,
			"sandbox \"%s\" has expired, and only its logs are left; create another, "
			"or delete it to use its id again",
			sandbox->row.id);
	return 0;
}
