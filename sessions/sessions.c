#include "sessions/sessions.h"

#include "backends/wait.h"
#include "sessions/access/tenants.h"
#include "sessions/access/tokens.h"
#include "sessions/api.h"
#include "sessions/audit/audit.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/operation.h"
#include "sessions/process.h"
#include "sessions/retention.h"
#include "sessions/secrets/secrets.h"
#include "sessions/store/store.h"
#include "sessions/templates/templates.h"
#include "sessions/wall_clock.h"

const struct sessions_settings *sessions_settings;
static bool stopping;

static void load_process(struct process_row *row, void *context)
{
	struct process *process = process_adopt_row(sandbox_find_by_key(row->sandbox), row);
	process_release(process);
}

static void load_sandbox(const struct sandbox_row *row)
{
	sandbox_add(row);
}

static void load(struct db *db, void *context)
{
	wall_clock_load(db);
	tenants_load(db);
	tokens_load(db);
	templates_load(db);
	sandbox_rows_each(db, load_sandbox);
	snapshots_load(db);
	process_rows_active(db, load_process, NULL);
}

int sessions_open(const struct sessions_settings *settings, struct error *err)
{
	sessions_settings = settings;
	auto_free char *path = mem_printf("%s/sandbar.db", settings->backend.state_dir);
	if (api_load(err) < 0 || operations_check(err) < 0 ||
	    store_open(path, settings->sync_full, settings->shutdown, err) < 0 ||
	    store_read_now(load, NULL, err) < 0)
		return -1;
	if (secrets_open(err) < 0)
		return -1;
	for (struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox))
		sandbox_advance(sandbox);
	snapshots_start();
	sweep_start();
	templates_start();
	retention_start();
	audit_start();
	return 0;
}

void sessions_stop(void)
{
	stopping = true;
	wall_clock_now(); /* the next server could not tell a jump from its absence */
	tokens_stop();
	waits_end();
	retention_stop();
	audit_stop();
	sweep_stop();
	templates_stop();
	snapshots_stop();
	sandboxes_let_go();
}

bool sessions_are_stopping(void)
{
	return stopping;
}

int sessions_close(struct error *err)
{
	return store_close(err);
}
