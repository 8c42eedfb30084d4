/* The thread that waits for the disk, so that the writer need not: it syncs the WAL soon after each
 * commit, and copies it to the database. */
#include "base/clock.h"
#include "sessions/store/threads.h"

#include <time.h>

/* With the longest copy, this keeps what a power loss can take under a second. */
#define SYNC_DELAY_MS 200
#define IDLE_MS 2000
#define NEVER INT64_MAX

struct syncer {
	struct store_threads *shared;
	struct db *db;
	uint64_t seen; /* the last commit that the two times below take into account */
	int64_t sync_at;
	int64_t idle_at;
};

static bool sync_wal(struct db *db)
{
	sqlite3_file *wal = db_wal_file(db);
	return wal != NULL && wal->pMethods->xSync(wal, SQLITE_SYNC_NORMAL) == SQLITE_OK;
}

/* Returns whether all that was committed before the call is now on disk. */
static bool write_out(struct syncer *syncer, bool copy)
{
	bool durable = sync_wal(syncer->db);
	if (durable && copy)
		sqlite3_wal_checkpoint_v2(syncer->db->sqlite, NULL, SQLITE_CHECKPOINT_PASSIVE, NULL,
					  NULL);
	return durable;
}

static void sleep_until(struct store_threads *shared, int64_t deadline)
{
	struct timespec time = {.tv_sec = deadline / 1000, .tv_nsec = deadline % 1000 * 1000000};
	if (deadline == NEVER)
		pthread_cond_wait(&shared->syncer_signal, &shared->lock);
	else
		pthread_cond_clockwait(&shared->syncer_signal, &shared->lock, CLOCK_MONOTONIC,
				       &time);
}

/* Does what is due, or sleeps. Called and left with the lock held. */
static void take_turn(struct syncer *syncer)
{
	struct store_threads *shared = syncer->shared;
	int64_t now = clock_steady_ms();
	if (syncer->seen != shared->committed)
		syncer->idle_at = now + IDLE_MS;
	if (shared->synced != shared->committed && syncer->sync_at == NEVER)
		syncer->sync_at = now + SYNC_DELAY_MS;
	syncer->seen = shared->committed;

	bool full = shared->wal_phase == WAL_FULL;
	bool idle = now >= syncer->idle_at;
	bool copy = full || idle ||
		    (shared->wal_phase == WAL_GROWING &&
		     shared->wal_pages - shared->copied_pages >= WAL_COPY_PAGES);
	if (!copy && now < syncer->sync_at) {
		sleep_until(shared,
			    syncer->sync_at < syncer->idle_at ? syncer->sync_at : syncer->idle_at);
		return;
	}

	if (copy)
		shared->copied_pages = shared->wal_pages;
	pthread_mutex_unlock(&shared->lock);
	bool durable = write_out(syncer, copy);
	pthread_mutex_lock(&shared->lock);

	if (durable && shared->synced < syncer->seen)
		shared->synced = syncer->seen;
	syncer->sync_at = shared->synced == shared->committed ? NEVER : now + SYNC_DELAY_MS;
	uv_async_send(&shared->loop_signal);
	if (idle)
		syncer->idle_at = NEVER;
	if (full || (idle && syncer->seen == shared->committed)) {
		shared->wal_phase = full ? WAL_RESTART : WAL_TRUNCATE;
		pthread_cond_signal(&shared->writer_signal);
	}
}

void *syncer_main(void *context)
{
	struct worker *worker = context;
	struct syncer syncer = {
		.shared = worker->shared, .db = &worker->db, .sync_at = NEVER, .idle_at = NEVER};
	pthread_mutex_lock(&syncer.shared->lock);
	while (!syncer.shared->closing)
		take_turn(&syncer);
	pthread_mutex_unlock(&syncer.shared->lock);
	write_out(&syncer, false);
	return NULL;
}
