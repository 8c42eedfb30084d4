/* Creating, listing, getting and deleting snapshots. */
#include "base/clock.h"
#include "sessions/access/authorise.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/sandbox.h"
#include "sessions/sessions.h"

#include <string.h>

static json_t *snapshot_to_json(const struct snapshot *snapshot)
{
	const struct snapshot_row *row = &snapshot->row;
	char created_at[TIME_TEXT_SIZE];
	/* clang-format off */
	return json_pack("{ss ss ss ss ss ss}",
		"id", row->id,
		"sandbox", row->sandbox_id,
		"sandbox_uid", row->sandbox_uid,
		"template", settings_template(row->settings),
		"backend", snapshot->backend->name,
		"created_at", clock_format(row->created_at, created_at));
	/* clang-format on */
}

static void reply_taken(struct call *call)
{
	call_succeed_created(call, snapshot_to_json(call->snapshot), true);
}

void create_snapshot(struct call *call)
{
	char id[ID_SIZE];
	call_choose_id(call, "snap-", id);
	const struct snapshot *existing = snapshot_find(call->sandbox->row.tenant, id);
	if (existing == NULL)
		snapshot_take(call, id, reply_taken);
	else if (strcmp(existing->row.sandbox_uid, call->sandbox->row.uid) != 0)
		call_refuse(call, E_CONFLICT,
			    "snapshot \"%s\" exists, of another sandbox; delete it, or choose "
			    "another id",
			    id);
	else if (existing->row.whole)
		call_succeed(call, snapshot_to_json(existing));
	else if (!call_give_up(call))
		call_wait(call, &snapshot_waiters, create_snapshot);
}

static bool is_visible(const struct snapshot *snapshot, const struct caller *caller)
{
	return access_sees(caller, snapshot->row.tenant, snapshot->row.sandbox_uid);
}

struct snapshot *snapshot_named_by(const struct call *call, const char *argument, struct error *err)
{
	const char *id = json_get_text(call->args, argument, "");
	struct snapshot *snapshot = snapshot_find(call->caller.tenant, id);
	if (snapshot != NULL && snapshot->row.whole && is_visible(snapshot, &call->caller))
		return snapshot;
	fail(err, E_NOT_FOUND, "there is no snapshot \"%s\"; list the snapshots to see their ids",
	     id);
	return NULL;
}

void get_snapshot(struct call *call)
{
	struct error err;
	const struct snapshot *snapshot = snapshot_named_by(call, "snapshot", &err);
	if (snapshot != NULL)
		call_succeed(call, snapshot_to_json(snapshot));
	else
		call_fail(call, &err);
}

void list_snapshots(struct call *call)
{
	const char *of = json_get_text(call->args, "of", NULL);
	int64_t after = call_cursor(call, 0);
	json_t *items = json_array();
	for (const struct snapshot *snapshot = snapshot_first(); snapshot != NULL;
	     snapshot = snapshot_next(snapshot)) {
		const struct snapshot_row *row = &snapshot->row;
		if (row->key <= after || !row->whole || snapshot->doomed ||
		    !is_visible(snapshot, &call->caller) ||
		    (of != NULL && strcmp(of, row->sandbox_id) != 0))
			continue;
		if (json_array_size(items) == call_page_size(call)) {
			call_succeed_page(call, items, after);
			return;
		}
		json_array_append_new(items, snapshot_to_json(snapshot));
		after = row->key;
	}
	call_succeed_page(call, items, 0);
}

/* It goes on after its caller has left: a failure would free the key of a delete that was made. */
static void await_removal(struct call *call)
{
	const struct snapshot *snapshot = snapshot_find_by_uid(call->state);
	struct error err;
	if (snapshot == NULL)
		call_succeed(call, NULL);
	else if (snapshot->failure.code != E_NONE)
		call_refuse(call, E_UNAVAILABLE,
			    "snapshot \"%s\" is not deleted yet, and the server keeps trying: %s",
			    snapshot->row.id, snapshot->failure.message);
	else if (sandbox_check_reachable(call->sandbox, &err) < 0)
		call_fail(call, &err);
	else
		call_wait(call, &snapshot_waiters, await_removal);
}

void delete_snapshot(struct call *call)
{
	struct error err;
	struct snapshot *snapshot = snapshot_named_by(call, "snapshot", &err);
	if (snapshot == NULL) {
		call_fail(call, &err);
		return;
	}
	text_copy(call_new_state(call, ID_SIZE), ID_SIZE, snapshot->row.uid);
	snapshot_doom(snapshot);
	await_removal(call);
}
