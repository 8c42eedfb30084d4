/* The two ends of a sandbox: expiry, which leaves its logs, and deletion. */
#include "backends/run.h"
#include "base/log.h"
#include "sessions/audit/audit.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

static void on_files_removed(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err != NULL) {
		note_failure(sandbox, err);
		back_off(sandbox);
	} else if (sandbox->row.state != SANDBOX_DELETING) {
		restore_end(sandbox);
		sandbox_count_as_expired(sandbox);
		set_state(sandbox, SANDBOX_EXPIRED, "its ttl_s ran out");
	}
	step_done(sandbox);
}

void remove_files(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_DESTROY, &sandbox->box, on_files_removed, sandbox);
}

/* Its time in the journal is the record of this. */
void sandbox_expire(struct sandbox *sandbox)
{
	sandbox->expiring = true;
	waiters_wake(&sandbox->waiters);
	sandbox_stop(sandbox, "its ttl_s ran out");
}

static void delete_slice(struct db *db, void *context)
{
	struct sandbox *sandbox = context;
	/* Again, in case there was no room for it before the files were removed. */
	sandbox_row_update(db, &sandbox->row);
	audit_sandbox_dropped(db, &sandbox->row);
	sandbox->row_deleted = sandbox_row_delete_slice(db, sandbox->row.key);
}

static void on_delete_step(void *context, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err != NULL) {
		sandbox->row_deleted = false;
		note_failure(sandbox, err);
		back_off(sandbox);
		step_done(sandbox);
	} else if (sessions_are_stopping()) {
		step_done(sandbox);
	} else if (!sandbox->row_deleted) {
		/* As a bulk write, it comes after any output that was on its way. */
		store_write_bulk(MIB, delete_slice, on_delete_step, sandbox);
	} else {
		log_info("sandbox_deleted", "sandbox", sandbox->row.id);
		restore_end(sandbox);
		sandbox_remove(sandbox);
	}
}

static void on_destroyed(void *sandbox, int fd, const struct error *err)
{
	on_delete_step(sandbox, err);
}

void remove_all(struct sandbox *sandbox)
{
	processes_discard(sandbox);
	backend_run(sandbox->backend, TASK_DESTROY, &sandbox->box, on_destroyed, sandbox);
}

void sandbox_delete(struct sandbox *sandbox)
{
	if (sandbox->row.state == SANDBOX_DELETING)
		return;
	leave_guest(sandbox);
	set_state(sandbox, SANDBOX_DELETING, "");
	sandbox_advance(sandbox);
}
