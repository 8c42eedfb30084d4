/* Taking a snapshot. Its row comes first, so that a new server finds what is left of it, and counts
 * only once its files and sessions are all there. */
#include "backends/run.h"
#include "sessions/access/quotas.h"
#include "sessions/lifecycle/hold.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

struct taking {
	call_step *next;
	int64_t key;
};

static void complete_row(struct db *db, void *context)
{
	const struct call *call = context;
	snapshot_row_complete(db, call->snapshot->row.key, call->sandbox->row.key);
}

static void on_completed(void *context, const struct error *err)
{
	struct call *call = context;
	const struct taking *taking = call->state;
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	call->snapshot->row.whole = true;
	waiters_wake(&snapshot_waiters);
	hold_release(call);
	taking->next(call);
}

static void on_files_saved(void *context, int fd, const struct error *err)
{
	struct call *call = context;
	struct error moved;
	if (hold_check_still(call, &moved) < 0)
		err = &moved;
	if (err == NULL)
		store_write(complete_row, on_completed, call);
	hold_return_box(call);
	if (err != NULL)
		call_fail(call, err);
}

static void save_files(struct call *call)
{
	backend_run_with(call->sandbox->backend, TASK_SAVE, &call->sandbox->box,
			 &call->snapshot->box, on_files_saved, call);
}

static void borrow_box(struct call *call)
{
	hold_borrow_box(call, save_files);
}

static void make_still(struct call *call)
{
	if (call->sandbox->restoring != NULL)
		call_refuse(call, E_CONFLICT,
			    "sandbox \"%s\" has not got its files yet; resume it first",
			    call->sandbox->row.id);
	else if (call->sandbox->row.state == SANDBOX_RUNNING)
		hold_freeze(call, false, borrow_box);
	else
		borrow_box(call);
}

static void insert_row(struct db *db, void *context)
{
	const struct call *call = context;
	((struct taking *)call->state)->key = snapshot_row_insert(db, &call->snapshot->row);
}

static void on_inserted(void *context, const struct error *err)
{
	struct call *call = context;
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	call->snapshot->row.key = ((struct taking *)call->state)->key;
	hold_take(call, make_still);
}

static int check_possible(const struct sandbox *sandbox, struct error *err)
{
	if (sandbox->backend->save == NULL)
		return fail(err, E_UNSUPPORTED, "the %s backend takes no snapshots",
			    sandbox->row.backend);
	if (snapshot_count() >= sessions_settings->snapshots_max)
		return fail(err, E_LIMIT_REACHED,
			    "there are %zu snapshots (--max-snapshots); delete one",
			    snapshot_count());
	return sandbox_check_alive(sandbox, err);
}

void snapshot_take(struct call *call, const char *id, call_step *next)
{
	struct error err;
	if (check_possible(call->sandbox, &err) < 0 ||
	    (id[0] != '\0' && quota_check_snapshots(call->sandbox->row.tenant, &err) < 0)) {
		call_fail(call, &err);
		return;
	}
	((struct taking *)call_new_state(call, sizeof(struct taking)))->next = next;
	call->snapshot = snapshot_new(call->sandbox, id);
	store_write_data(0, false, insert_row, on_inserted, call);
}
