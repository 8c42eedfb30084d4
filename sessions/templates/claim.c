/* It has its new id at once, so that nobody else takes that, and takes no work until its limits
 * are applied and its row is written. Before that, a new server would delete it as a pool's. */
#include "sessions/templates/claim.h"

#include "backends/run.h"
#include "sessions/lifecycle/hold.h"
#include "sessions/network/egress.h"
#include "sessions/store/store.h"
#include "sessions/templates/pool.h"

static void write_row(struct db *db, void *context)
{
	sandbox_row_redefine(db, ((struct call *)context)->state);
}

static void on_handed_over(void *context, const struct error *err)
{
	struct call *call = context;
	if (err != NULL)
		sandbox_delete(call->sandbox);
	hold_return_box(call);
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	egress_apply(call->sandbox);
	hold_release(call);
	call_succeed_created(call, sandbox_to_json(call->sandbox), true);
}

static void on_tightened(void *call, int fd, const struct error *err)
{
	if (err == NULL)
		store_write(write_row, on_handed_over, call);
	else
		on_handed_over(call, err);
}

bool claim_warm_sandbox(struct call *call, const struct sandbox_plan *plan)
{
	struct sandbox *sandbox = pool_take(plan->settings);
	if (sandbox == NULL)
		return false;
	const json_t *limits = json_object_get(plan->settings, "limits");
	bool has_new_limits = json_object_size(limits) > 0 &&
			      !json_equal(limits, json_object_get(sandbox->row.settings, "limits"));
	json_object_set(plan->settings, "hostname",
			json_object_get(sandbox->row.settings, "hostname"));
	call->sandbox = sandbox;
	hold_seize(call);
	sandbox_redefine(sandbox, plan);
	*(struct sandbox_row *)call_new_state(call, sizeof sandbox->row) = sandbox->row;
	if (has_new_limits)
		backend_run(sandbox->backend, TASK_TIGHTEN, &sandbox->box, on_tightened, call);
	else
		on_tightened(call, -1, NULL);
	return true;
}
