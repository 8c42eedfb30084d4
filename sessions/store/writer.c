/* The one thread that writes, in group commits. */
#include "base/log.h"
#include "sessions/metrics/metrics.h"
#include "sessions/store/scrub.h"
#include "sessions/store/threads.h"

#include <sys/param.h>

#define BATCH_JOBS_MAX 256
#define BATCH_BYTES_MAX (2 * MIB)

static void take_jobs(struct job_queue *batch, struct job_queue *from, size_t jobs_max)
{
	size_t bytes = 0;
	for (size_t jobs = 0; jobs < jobs_max && bytes < BATCH_BYTES_MAX && !STAILQ_EMPTY(from);
	     jobs++) {
		struct job *job = STAILQ_FIRST(from);
		STAILQ_REMOVE_HEAD(from, entry);
		STAILQ_INSERT_TAIL(batch, job, entry);
		bytes += job->bytes;
	}
}

/* Runs the jobs from `first` up to `end` in one transaction. */
static int commit(struct db *db, struct job *first, const struct job *end, struct error *err)
{
	db_run(db, "BEGIN IMMEDIATE");
	for (struct job *job = first; job != end; job = STAILQ_NEXT(job, entry))
		job->run(db, job->context);
	if (db_settle(db, err) < 0)
		return -1;
	db_run(db, "COMMIT");
	return db_settle(db, err);
}

static bool respects_floor(struct db *db, const struct job *first, const struct job *end)
{
	size_t bytes = 0;
	for (const struct job *job = first; job != end; job = STAILQ_NEXT(job, entry))
		bytes += job->right == SPACE_ABOVE_FLOOR ? job->bytes : 0;
	return bytes == 0 || space_is_above_floor(db, bytes);
}

static void empty_wal_if_it_fits(struct db *db, int mode)
{
	if (space_fits_wal(db))
		db_empty_wal(db, mode);
}

/* Makes what room the job has a right to: first the WAL's own, and then the ballast's. */
static void commit_alone(struct db *db, struct job *job)
{
	const struct job *end = STAILQ_NEXT(job, entry);
	if (!respects_floor(db, job, end))
		empty_wal_if_it_fits(db, SQLITE_CHECKPOINT_TRUNCATE);
	if (!respects_floor(db, job, end)) {
		db_fail_full(&job->err);
		return;
	}
	for (int tries = 0; commit(db, job, end, &job->err) < 0; tries++) {
		if (job->err.code != E_NO_SPACE ||
		    (tries > 0 && !space_give_up_ballast(job->right)))
			return;
		empty_wal_if_it_fits(db, SQLITE_CHECKPOINT_RESTART);
	}
	job->err.code = E_NONE;
}

static void commit_batch(struct db *db, struct job_queue *batch)
{
	space_restore_ballast();
	struct job *first = STAILQ_FIRST(batch);
	struct error err;
	if (respects_floor(db, first, NULL) && commit(db, first, NULL, &err) == 0)
		return;
	/* On a full disk, a delete must not fail for the output that it was grouped with. */
	for (struct job *job = first; job != NULL; job = STAILQ_NEXT(job, entry))
		commit_alone(db, job);
}

static int on_commit(void *context, sqlite3 *sqlite, const char *name, int wal_pages)
{
	struct worker *worker = context;
	struct store_threads *shared = worker->shared;
	scrub_note_commit(&worker->db, wal_pages);
	pthread_mutex_lock(&shared->lock);
	bool was_synced = shared->synced == shared->committed;
	shared->committed++;
	if (shared->sync_full)
		shared->synced = shared->committed;
	if (wal_pages < shared->wal_pages)
		shared->copied_pages = shared->held_pages = 0;
	shared->wal_pages = wal_pages;
	if (wal_pages >= MAX(WAL_FULL_PAGES, shared->held_pages + WAL_COPY_PAGES) &&
	    shared->wal_phase == WAL_GROWING)
		shared->wal_phase = WAL_FULL;
	if (was_synced || shared->wal_phase == WAL_FULL ||
	    wal_pages - shared->copied_pages >= WAL_COPY_PAGES)
		pthread_cond_signal(&shared->syncer_signal);
	pthread_mutex_unlock(&shared->lock);
	return SQLITE_OK;
}

/* A try holds up every commit, so after one that fails, the WAL first grows by another stretch. */
static void restart_wal(struct worker *worker)
{
	struct store_threads *shared = worker->shared;
	int mode = shared->wal_phase == WAL_TRUNCATE ? SQLITE_CHECKPOINT_TRUNCATE
						     : SQLITE_CHECKPOINT_RESTART;
	pthread_mutex_unlock(&shared->lock);
	int status = db_empty_wal(&worker->db, mode);
	if (status != SQLITE_OK && mode == SQLITE_CHECKPOINT_RESTART)
		log_info("journal_wal_held", "error", sqlite3_errstr(status));
	pthread_mutex_lock(&shared->lock);
	shared->wal_phase = WAL_GROWING;
	if (status == SQLITE_OK)
		shared->wal_pages = 0;
	shared->copied_pages = shared->held_pages = shared->wal_pages;
}

static void run_alone(struct worker *worker)
{
	struct store_threads *shared = worker->shared;
	struct job *job = STAILQ_FIRST(&shared->alone);
	STAILQ_REMOVE_HEAD(&shared->alone, entry);
	pthread_mutex_unlock(&shared->lock);
	job->run(&worker->db, job->context);
	db_settle(&worker->db, &job->err);
	pthread_mutex_lock(&shared->lock);
	STAILQ_INSERT_TAIL(&shared->finished, job, entry);
	uv_async_send(&shared->loop_signal);
}

void *writer_main(void *context)
{
	struct worker *worker = context;
	struct store_threads *shared = worker->shared;
	sqlite3_wal_hook(worker->db.sqlite, on_commit, worker);
	bool bulk_passed_over = false;

	pthread_mutex_lock(&shared->lock);
	while (!shared->closing) {
		if (shared->wal_phase == WAL_RESTART || shared->wal_phase == WAL_TRUNCATE)
			restart_wal(worker);
		if (!STAILQ_EMPTY(&shared->alone))
			run_alone(worker);

		/* Control records commit alone, but never twice in a row while output waits. */
		struct job_queue batch = STAILQ_HEAD_INITIALIZER(batch);
		take_jobs(&batch, &shared->control, BATCH_JOBS_MAX);
		bool bulk_ready = shared->wal_phase == WAL_GROWING && !STAILQ_EMPTY(&shared->bulk);
		bulk_passed_over = bulk_ready && !STAILQ_EMPTY(&batch) && !bulk_passed_over;
		if (bulk_ready && !bulk_passed_over)
			take_jobs(&batch, &shared->bulk, STAILQ_EMPTY(&batch) ? BATCH_JOBS_MAX : 1);
		if (STAILQ_EMPTY(&batch)) {
			if (!shared->closing && STAILQ_EMPTY(&shared->alone) &&
			    shared->wal_phase <= WAL_FULL)
				pthread_cond_wait(&shared->writer_signal, &shared->lock);
			continue;
		}

		pthread_mutex_unlock(&shared->lock);
		double began = metrics_now();
		commit_batch(&worker->db, &batch);
		metrics_note_commit(began);
		pthread_mutex_lock(&shared->lock);
		STAILQ_CONCAT(&shared->finished, &batch);
		shared->has_new_events |= worker->db.has_new_events;
		worker->db.has_new_events = false;
		pthread_mutex_unlock(&shared->lock);
		uv_async_send(&shared->loop_signal);
		pthread_mutex_lock(&shared->lock);
	}
	pthread_mutex_unlock(&shared->lock);
	return NULL;
}
