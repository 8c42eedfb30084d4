/* Rolling a sandbox back. Until the copy is staged and that is recorded, nothing has changed. */
#include "backends/run.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/hold.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/lifecycle/steps.h"

#include <string.h>

struct rollback {
	bool was_awake;
};

static void finish(struct call *call)
{
	const struct rollback *rollback = call->state;
	hold_release(call);
	if (rollback->was_awake)
		resume_sandbox(call);
	else
		get_sandbox(call);
}

static void on_staged(void *context, int fd, const struct error *err)
{
	struct call *call = context;
	struct sandbox *sandbox = call->sandbox;
	struct error ended;
	if (sandbox_check_alive(sandbox, &ended) < 0)
		err = &ended;
	if (err == NULL) {
		((struct rollback *)call->state)->was_awake = sandbox->row.state == SANDBOX_RUNNING;
		restore_plan(sandbox, call->snapshot);
		sandbox->row.staged = true;
		sandbox->unsaved = true;
		text_copy(sandbox->row.rollback_key, sizeof sandbox->row.rollback_key, call->key);
		sandbox_stop(sandbox, "it was rolled back");
	}
	hold_return_box(call);
	if (err == NULL)
		hold_await_rest(call, finish);
	else
		call_fail(call, err);
}

static void stage(struct call *call)
{
	backend_run_with(call->sandbox->backend, TASK_STAGE, &call->sandbox->box,
			 &call->snapshot->box, on_staged, call);
}

static void borrow_box(struct call *call)
{
	hold_borrow_box(call, stage);
}

/* A snapshot's files may be only what differs from its image, in its backend's own form. */
static int check_fit(const struct sandbox *sandbox, const struct snapshot *snapshot,
		     struct error *err)
{
	static const char *const names[] = {"backend", "image", "options"};
	for (size_t i = 0; i < COUNT(names); i++) {
		const json_t *ours = json_object_get(sandbox->row.settings, names[i]);
		const json_t *its = json_object_get(snapshot->row.settings, names[i]);
		if (ours != its && !json_equal(ours, its))
			return fail(
				err, E_CONFLICT,
				"snapshot \"%s\" and sandbox \"%s\" differ in their %s; create a "
				"sandbox with from_snapshot instead",
				snapshot->row.id, sandbox->row.id, names[i]);
	}
	return 0;
}

void roll_back_sandbox(struct call *call)
{
	/* An attempt whose server died was recorded, and must not undo what has happened since. */
	if (call->key[0] != '\0' && strcmp(call->key, call->sandbox->row.rollback_key) == 0) {
		resume_sandbox(call);
		return;
	}
	struct error err;
	struct snapshot *snapshot = snapshot_named_by(call, "snapshot", &err);
	if (snapshot == NULL || check_fit(call->sandbox, snapshot, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	call->snapshot = snapshot_use(snapshot);
	call_new_state(call, sizeof(struct rollback));
	hold_take(call, borrow_box);
}
