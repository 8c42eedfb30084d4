/* What the store's threads share. Private to this folder. */
#pragma once

#include "sessions/store/space.h"
#include "sessions/store/store.h"

#include <pthread.h>
#include <sys/queue.h>
#include <uv.h>

struct job {
	STAILQ_ENTRY(job) entry;
	store_run_fn *run;
	store_done_fn *done;
	void *context;
	size_t bytes;
	enum space_right right;
	struct error err;
};

STAILQ_HEAD(job_queue, job);

/* SQLite reuses the WAL only once all of it is copied to the database, which a busy writer never
 * lets happen. So at a limit bulk writes are held, the syncer copies nearly all, and the writer
 * copies the little that is left. */
enum wal_phase {
	WAL_GROWING,
	WAL_FULL,
	WAL_RESTART,  /* the writer's turn */
	WAL_TRUNCATE, /* the same, when idle, giving the space back */
};

struct store_threads {
	bool sync_full;
	uv_async_t loop_signal;

	pthread_mutex_t lock; /* guards all below */
	pthread_cond_t writer_signal;
	pthread_cond_t reader_signal;
	pthread_cond_t syncer_signal;
	bool closing;
	struct job_queue control;
	struct job_queue bulk;
	struct job_queue alone;
	struct job_queue reads;
	struct job_queue finished;

	bool has_new_events;
	uint64_t committed; /* counts commits that wrote something */
	uint64_t synced;
	enum wal_phase wal_phase;
	int wal_pages;
	int copied_pages;
	int held_pages; /* the WAL's size when a reader last kept it from restarting; else 0 */
};

/* One thread and its connection. */
struct worker {
	struct store_threads *shared;
	struct db db;
	pthread_t thread;
};

#define WAL_PAGES_PER_MIB 64
#define WAL_COPY_PAGES (16 * WAL_PAGES_PER_MIB)
#define WAL_FULL_PAGES (64 * WAL_PAGES_PER_MIB)

/* Each takes its worker. */
void *writer_main(void *context);
void *syncer_main(void *context);
