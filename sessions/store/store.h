/* The journal's threads. Work on the database is a job: `run` on one of those threads, then `done`
 * on the loop. Each job belongs to a request or to a link's window, which bounds the queues. */
#pragma once

#include "base/error.h"
#include "base/net/loop.h"

struct db;

/* A write may be run a second time, if the commit that it shared with others failed. */
typedef void store_run_fn(struct db *db, void *context);
/* `err` is NULL on success. */
typedef void store_done_fn(void *context, const struct error *err);

/* Opens or creates the database, and brings it up to date. After a failed sync no write succeeds,
 * and `failed` is called, perhaps many times. */
int store_open(const char *path, bool sync_full, void (*failed)(void), struct error *err);
/* Call it when no job is left. Fails if a sync ever did. */
int store_close(struct error *err);

/* A small write. These are committed in order, ahead of bulk writes. */
void store_write(store_run_fn *run, store_done_fn *done, void *context);
/* A write of about `bytes` that makes room. These are committed in order among themselves. */
void store_write_bulk(size_t bytes, store_run_fn *run, store_done_fn *done, void *context);
/* A write of what a workload brings, which a full disk refuses sooner than the two above. Up to
 * STORE_SMALL_BYTES it is a small write. A larger one is bulk, and unless it is `urgent` is refused
 * while the disk is only nearly full. */
void store_write_data(size_t bytes, bool urgent, store_run_fn *run, store_done_fn *done,
		      void *context);
#define STORE_SMALL_BYTES (16 * KIB)
/* A job that runs once, between commits and in no transaction. */
void store_write_alone(store_run_fn *run, store_done_fn *done, void *context);
/* The bytes of bulk writes that are not done. */
size_t store_backlog(void);
/* Sees at least every write whose `done` has been called. */
void store_read(store_run_fn *run, store_done_fn *done, void *context);
/* Blocks. Only for start-up, before the first job. */
int store_read_now(store_run_fn *run, void *context, struct error *err);

/* From now on, calls `fn` after each commit that may have added to the audit trail. */
void store_watch_events(loop_fn *fn);
/* Calls `fn` once every write that is done by now would survive a power loss. */
void store_after_sync(loop_fn *fn, void *context);
