/* Giving a sandbox a snapshot's files and sessions. The files are copied first, beside its own.
 * Once the journal says that they are staged, no boot comes before the rest is done. */
#include "backends/run.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

void restore_plan(struct sandbox *sandbox, struct snapshot *snapshot)
{
	restore_end(sandbox);
	sandbox->restoring = snapshot_use(snapshot);
	sandbox->row.restoring = snapshot->row.key;
}

void restore_end(struct sandbox *sandbox)
{
	snapshot_let_go(sandbox->restoring);
	sandbox->restoring = NULL;
	sandbox->row.restoring = 0;
	sandbox->row.staged = false;
}

static void on_staged(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err == NULL) {
		sandbox->row.staged = true;
		sandbox->unsaved = true;
	} else if (!sessions_are_stopping()) {
		abandon_start(sandbox, err);
	}
	step_done(sandbox);
}

void stage_files(struct sandbox *sandbox)
{
	backend_run_with(sandbox->backend, TASK_STAGE, &sandbox->box, &sandbox->restoring->box,
			 on_staged, sandbox);
}

static void write_sessions(struct db *db, void *context)
{
	const struct sandbox *sandbox = context;
	snapshot_row_restore(db, sandbox->row.restoring, sandbox->row.key);
}

static void on_restored(void *context, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err == NULL) {
		restore_end(sandbox);
	} else {
		note_failure(sandbox, err);
		back_off(sandbox);
	}
	step_done(sandbox);
}

static void on_files_replaced(void *sandbox, int fd, const struct error *err)
{
	if (err == NULL)
		store_write(write_sessions, on_restored, sandbox);
	else
		on_restored(sandbox, err);
}

static void commit_files(void *context)
{
	struct sandbox *sandbox = context;
	backend_run(sandbox->backend, TASK_COMMIT, &sandbox->box, on_files_replaced, sandbox);
}

/* A new sandbox has no old sessions that a power loss could leave with the new files. */
void replace_files(struct sandbox *sandbox)
{
	if (sandbox->row.state == SANDBOX_STARTING)
		commit_files(sandbox);
	else
		store_after_sync(commit_files, sandbox);
}
