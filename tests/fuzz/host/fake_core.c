#include "tests/fuzz/host/fake_core.h"

#include "sessions/audit/processes.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/link.h"
#include "sessions/metrics/metrics.h"
#include "sessions/network/egress.h"
#include "sessions/retention.h"
#include "sessions/store/migrate.h"
#include "sessions/store/store.h"
#include "tests/fuzz/fuzz.h"

struct job {
	store_run_fn *run;
	store_done_fn *done;
	loop_fn *synced; /* in place of those two */
	void *context;
};

static struct db journal;
static struct buf jobs;

struct sandbox *core_begin(void)
{
	struct error err;
	if (journal.sqlite == NULL)
		CHECK(db_open(&journal, ":memory:", &err) == 0 && migrate(&journal, "", &err) == 0);
	db_run(&journal, "BEGIN");
	struct sandbox *sandbox = mem_alloc(sizeof *sandbox);
	sandbox->row = (struct sandbox_row){.key = 1, .id = "box", .state = SANDBOX_RUNNING};
	TAILQ_INIT(&sandbox->processes);
	return sandbox;
}

struct db *core_journal(void)
{
	return &journal;
}

void core_end(struct sandbox *sandbox)
{
	struct error err;
	CHECK(sandbox->references == 0 && sandbox->uncommitted_bytes == 0);
	CHECK(db_settle(&journal, &err) == 0);
	db_run(&journal, "ROLLBACK");
	buf_free(&jobs);
	free(sandbox);
}

/* The store */

bool core_run_job(bool fails)
{
	struct job job;
	if (jobs.length == 0)
		return false;
	memcpy(&job, jobs.data, sizeof job);
	buf_consume(&jobs, sizeof job);
	if (job.synced != NULL) {
		job.synced(job.context);
		return true;
	}

	struct error err;
	db_run(&journal, "SAVEPOINT job");
	job.run(&journal, job.context);
	/* A commit is shared, so no guest may be able to make one fail. */
	CHECK(db_settle(&journal, &err) == 0);
	if (fails)
		db_run(&journal, "ROLLBACK TO job");
	db_run(&journal, "RELEASE job");
	db_fail_full(&err);
	job.done(job.context, fails ? &err : NULL);
	return true;
}

void store_write(store_run_fn *run, store_done_fn *done, void *context)
{
	buf_append(&jobs, &(struct job){run, done, NULL, context}, sizeof(struct job));
}

void store_write_data(size_t bytes, bool urgent, store_run_fn *run, store_done_fn *done,
		      void *context)
{
	store_write(run, done, context);
}

void store_read(store_run_fn *run, store_done_fn *done, void *context)
{
	store_write(run, done, context);
}

void store_after_sync(loop_fn *fn, void *context)
{
	buf_append(&jobs, &(struct job){.synced = fn, .context = context}, sizeof(struct job));
}

size_t store_backlog(void)
{
	return 0;
}

/* The sandbox */

struct sandbox *sandbox_retain(struct sandbox *sandbox)
{
	sandbox->references++;
	return sandbox;
}

void sandbox_release(struct sandbox *sandbox)
{
	CHECK(sandbox->references-- > 0);
}

void sandbox_link_lost(struct sandbox *sandbox, const struct error *violation)
{
	struct link *link = sandbox->link;
	sandbox->link = NULL;
	link_close(link);
}

int sandbox_check_reachable(const struct sandbox *sandbox, struct error *err)
{
	return 0;
}

const char *sandbox_stop_reason(const struct sandbox *sandbox)
{
	return "sandbox_stopped";
}

json_t *process_start_message(const struct process *process, const json_t *definition)
{
	return json_copy((json_t *)definition);
}

json_t *egress_refused_since(const struct sandbox *sandbox, int64_t since)
{
	return json_array();
}

bool retention_cap_log(struct db *db, int64_t process, uint64_t size, struct log_gap *gap)
{
	return false;
}

/* clang-format off */
void sandbox_link_ready(struct sandbox *sandbox) {}
void call_wake(struct call *call) {}
void call_fail(struct call *call, const struct error *err) {}
void waiters_wake(struct waiters *waiters) {}
void retention_note_stored(size_t bytes) {}
void metrics_note_progress(const struct process_status *before, const struct process_status *after) {}
void audit_process_adopted(struct db *db, const struct process_row *row) {}
void audit_process_changed(struct db *db, int64_t process, const struct process_status *before,
			   const struct process_status *after) {}
void audit_log_trimmed(struct db *db, int64_t process) {}
/* clang-format on */
