#include "sessions/lifecycle/snapshot.h"

#include "backends/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

#include <string.h>

#define RETRY_MS 5000

struct waiters snapshot_waiters = TAILQ_HEAD_INITIALIZER(snapshot_waiters);

static TAILQ_HEAD(, snapshot) snapshots = TAILQ_HEAD_INITIALIZER(snapshots);
static struct map by_name;
static struct map by_uid;

static void unname(struct snapshot *snapshot)
{
	struct scoped_id name = scoped_id(snapshot->row.tenant, snapshot->row.id);
	if (map_get(&by_name, TEXT_KEY(name.text)) == snapshot)
		map_remove(&by_name, TEXT_KEY(name.text));
}

static struct snapshot *add(const struct snapshot_row *row, bool doomed)
{
	struct snapshot *snapshot = mem_alloc(sizeof *snapshot);
	snapshot->row = *row;
	snapshot->doomed = doomed || row->id[0] == '\0';
	snapshot->backend = backend_find(json_get_text(row->settings, "backend", ""));
	snapshot->box = (struct box){
		.settings = &sessions_settings->backend,
		.name = snapshot->row.uid,
		.hostname = snapshot->row.sandbox_id,
		.directory = mem_printf("%s/snapshots/%s", sessions_settings->backend.state_dir,
					row->uid),
		.definition = row->settings,
	};
	TAILQ_INSERT_TAIL(&snapshots, snapshot, entry);
	map_put(&by_uid, TEXT_KEY(row->uid), snapshot);
	if (snapshot->doomed)
		return snapshot;
	/* An older one of this id was deleted, and was still in use when its server died. */
	struct snapshot *older = snapshot_find(row->tenant, row->id);
	if (older != NULL)
		older->doomed = true;
	struct scoped_id name = scoped_id(row->tenant, row->id);
	map_put(&by_name, TEXT_KEY(name.text), snapshot);
	return snapshot;
}

struct snapshot *snapshot_new(const struct sandbox *sandbox, const char *id)
{
	auto_json json_t *settings = sandbox_present_settings(sandbox);
	json_object_del(settings, "hostname");
	struct snapshot_row row = {.settings = json_deep_copy(settings),
				   .created_at = clock_wall_ms()};
	text_copy(row.tenant, sizeof row.tenant, sandbox->row.tenant);
	text_copy(row.id, sizeof row.id, id);
	id_random(row.uid, "", 20);
	text_copy(row.sandbox_id, sizeof row.sandbox_id, sandbox->row.id);
	text_copy(row.sandbox_uid, sizeof row.sandbox_uid, sandbox->row.uid);
	return snapshot_use(add(&row, false));
}

struct snapshot *snapshot_find(const char *tenant, const char *id)
{
	struct scoped_id name = scoped_id(tenant, id);
	return map_get(&by_name, TEXT_KEY(name.text));
}

struct snapshot *snapshot_find_by_uid(const char *uid)
{
	return map_get(&by_uid, TEXT_KEY(uid));
}

struct snapshot *snapshot_first(void)
{
	return TAILQ_FIRST(&snapshots);
}

struct snapshot *snapshot_next(const struct snapshot *snapshot)
{
	return TAILQ_NEXT(snapshot, entry);
}

size_t snapshot_count(void)
{
	return by_uid.count;
}

/* Removing */

static void remove_if_unused(void *context);

static bool has_failed(struct snapshot *snapshot, const struct error *err)
{
	if (err == NULL)
		return false;
	log_warn("snapshot_not_deleted", "snapshot", snapshot->row.uid, "error", err->message);
	snapshot->failure = *err;
	snapshot->removing = false;
	waiters_wake(&snapshot_waiters);
	if (snapshot->retry == NULL)
		snapshot->retry = timer_new(remove_if_unused, snapshot);
	if (!sessions_are_stopping())
		timer_start(snapshot->retry, RETRY_MS);
	return true;
}

static void on_row_deleted(void *context, const struct error *err)
{
	struct snapshot *snapshot = context;
	if (has_failed(snapshot, err))
		return;
	TAILQ_REMOVE(&snapshots, snapshot, entry);
	map_remove(&by_uid, TEXT_KEY(snapshot->row.uid));
	waiters_wake(&snapshot_waiters);
	timer_free(snapshot->retry);
	free(snapshot->box.directory);
	json_decref(snapshot->row.settings);
	free(snapshot);
}

static void delete_row(struct db *db, void *context)
{
	snapshot_row_delete(db, ((struct snapshot *)context)->row.key);
}

static void on_discarded(void *snapshot, int fd, const struct error *err)
{
	if (!has_failed(snapshot, err))
		store_write(delete_row, on_row_deleted, snapshot);
}

static void break_row(struct db *db, void *context)
{
	snapshot_row_break(db, ((struct snapshot *)context)->row.key);
}

static void on_row_broken(void *context, const struct error *err)
{
	struct snapshot *snapshot = context;
	if (!has_failed(snapshot, err))
		backend_run(snapshot->backend, TASK_DISCARD, &snapshot->box, on_discarded,
			    snapshot);
}

static void remove_if_unused(void *context)
{
	struct snapshot *snapshot = context;
	if (!snapshot->doomed || snapshot->users > 0 || snapshot->removing ||
	    sessions_are_stopping())
		return;
	snapshot->removing = true;
	snapshot->failure.code = E_NONE;
	store_write(break_row, on_row_broken, snapshot);
}

struct snapshot *snapshot_use(struct snapshot *snapshot)
{
	snapshot->users++;
	return snapshot;
}

void snapshot_let_go(struct snapshot *snapshot)
{
	if (snapshot == NULL)
		return;
	snapshot->users--;
	/* Its only user was the call that failed to save it. */
	if (!snapshot->row.whole)
		snapshot_doom(snapshot);
	remove_if_unused(snapshot);
}

void snapshot_doom(struct snapshot *snapshot)
{
	if (snapshot->doomed)
		return;
	snapshot->doomed = true;
	unname(snapshot);
	waiters_wake(&snapshot_waiters);
	remove_if_unused(snapshot);
}

bool snapshots_doom_of(const char *sandbox_uid)
{
	bool found = false;
	struct snapshot *snapshot;
	TAILQ_FOREACH (snapshot, &snapshots, entry)
		if (strcmp(snapshot->row.sandbox_uid, sandbox_uid) == 0) {
			snapshot_doom(snapshot);
			found = true;
		}
	return found;
}

/* Starting and stopping */

static void load_row(const struct snapshot_row *row)
{
	add(row, !row->whole);
}

static struct snapshot *find_by_key(int64_t key)
{
	struct snapshot *snapshot = snapshot_first();
	while (snapshot != NULL && snapshot->row.key != key)
		snapshot = snapshot_next(snapshot);
	return snapshot;
}

void snapshots_load(struct db *db)
{
	snapshot_rows_each(db, load_row);
	for (struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		struct snapshot *awaited =
			sandbox->row.restoring == 0 ? NULL : find_by_key(sandbox->row.restoring);
		if (awaited != NULL)
			sandbox->restoring = snapshot_use(awaited);
	}
}

void snapshots_start(void)
{
	struct snapshot *snapshot;
	TAILQ_FOREACH (snapshot, &snapshots, entry)
		remove_if_unused(snapshot);
}

void snapshots_stop(void)
{
	struct snapshot *snapshot;
	TAILQ_FOREACH (snapshot, &snapshots, entry)
		if (snapshot->retry != NULL)
			timer_stop(snapshot->retry);
	waiters_wake(&snapshot_waiters);
}
