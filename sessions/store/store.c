/* Hands jobs from the loop to the threads, and their outcomes back. */
#include "sessions/store/store.h"

#include "sessions/store/migrate.h"
#include "sessions/store/threads.h"
#include "sessions/store/vfs.h"

/* With all of secure_delete, which Debian turns on, dropping a log is thirty times slower. FAST
 * zeroes only within pages that are written anyway, and scrub.c does the rest. */
#define PRAGMAS "PRAGMA secure_delete = FAST; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096"

struct sync_waiter {
	STAILQ_ENTRY(sync_waiter) entry;
	uint64_t commit;
	loop_fn *fn;
	void *context;
};

static void *reader_main(void *context);

enum {
	WRITER
};
static void *(*const worker_mains[])(void *) = {
	[WRITER] = writer_main, syncer_main, reader_main, reader_main};
static struct worker workers[COUNT(worker_mains)];

static struct store_threads shared = {
	.lock = PTHREAD_MUTEX_INITIALIZER,
	.writer_signal = PTHREAD_COND_INITIALIZER,
	.reader_signal = PTHREAD_COND_INITIALIZER,
	.syncer_signal = PTHREAD_COND_INITIALIZER,
	.control = STAILQ_HEAD_INITIALIZER(shared.control),
	.bulk = STAILQ_HEAD_INITIALIZER(shared.bulk),
	.alone = STAILQ_HEAD_INITIALIZER(shared.alone),
	.reads = STAILQ_HEAD_INITIALIZER(shared.reads),
	.finished = STAILQ_HEAD_INITIALIZER(shared.finished),
	/* So that the syncer empties a WAL that an earlier server left. */
	.committed = 1,
};

/* These are the loop's alone. */
static STAILQ_HEAD(, sync_waiter) sync_waiters = STAILQ_HEAD_INITIALIZER(sync_waiters);
static size_t jobs_in_flight;
static size_t bytes_in_flight;
static loop_fn *events_watcher;
static bool is_writer_wake_due;
static void (*failure_watcher)(void);

static void *reader_main(void *context)
{
	struct worker *worker = context;
	pthread_mutex_lock(&shared.lock);
	while (!shared.closing) {
		struct job *job = STAILQ_FIRST(&shared.reads);
		if (job == NULL) {
			pthread_cond_wait(&shared.reader_signal, &shared.lock);
			continue;
		}
		STAILQ_REMOVE_HEAD(&shared.reads, entry);
		pthread_mutex_unlock(&shared.lock);
		job->run(&worker->db, job->context);
		db_settle(&worker->db, &job->err);
		pthread_mutex_lock(&shared.lock);
		STAILQ_INSERT_TAIL(&shared.finished, job, entry);
		uv_async_send(&shared.loop_signal);
	}
	pthread_mutex_unlock(&shared.lock);
	return NULL;
}

static void release_sync_waiters(uint64_t synced)
{
	struct sync_waiter *waiter;
	while ((waiter = STAILQ_FIRST(&sync_waiters)) != NULL && waiter->commit <= synced) {
		STAILQ_REMOVE_HEAD(&sync_waiters, entry);
		waiter->fn(waiter->context);
		free(waiter);
	}
}

static void on_loop_signal(uv_async_t *handle)
{
	struct job_queue finished = STAILQ_HEAD_INITIALIZER(finished);
	pthread_mutex_lock(&shared.lock);
	STAILQ_CONCAT(&finished, &shared.finished);
	uint64_t synced = shared.synced;
	bool has_new_events = shared.has_new_events;
	shared.has_new_events = false;
	pthread_mutex_unlock(&shared.lock);

	if (has_new_events && events_watcher != NULL)
		events_watcher(NULL);
	for (struct job *job; (job = STAILQ_FIRST(&finished)) != NULL; free(job)) {
		STAILQ_REMOVE_HEAD(&finished, entry);
		bytes_in_flight -= job->bytes;
		if (--jobs_in_flight == 0)
			uv_unref((uv_handle_t *)handle);
		job->done(job->context, job->err.code == E_NONE ? NULL : &job->err);
	}
	release_sync_waiters(synced);
	if (vfs_has_failed())
		failure_watcher();
}

/* Deferred, so that the writes of one turn of the loop share a commit, and so that the thread
 * does not take the loop's core while replies are still to be sent. */
static void wake_writer(void *unused)
{
	is_writer_wake_due = false;
	pthread_cond_signal(&shared.writer_signal);
}

static void submit(struct job_queue *queue, struct job description)
{
	struct job *job = mem_alloc(sizeof *job);
	*job = description;
	bytes_in_flight += job->bytes;
	/* The loop runs on for as long as a job does. */
	if (jobs_in_flight++ == 0)
		uv_ref((uv_handle_t *)&shared.loop_signal);
	pthread_mutex_lock(&shared.lock);
	STAILQ_INSERT_TAIL(queue, job, entry);
	pthread_mutex_unlock(&shared.lock);
	if (queue == &shared.reads) {
		pthread_cond_signal(&shared.reader_signal);
	} else if (!is_writer_wake_due) {
		is_writer_wake_due = true;
		loop_defer_last(wake_writer, NULL);
	}
}

void store_write(store_run_fn *run, store_done_fn *done, void *context)
{
	submit(&shared.control, (struct job){.run = run, .done = done, .context = context});
}

void store_write_bulk(size_t bytes, store_run_fn *run, store_done_fn *done, void *context)
{
	submit(&shared.bulk,
	       (struct job){.run = run, .done = done, .context = context, .bytes = bytes});
}

void store_write_data(size_t bytes, bool urgent, store_run_fn *run, store_done_fn *done,
		      void *context)
{
	bool small = bytes <= STORE_SMALL_BYTES;
	submit(small ? &shared.control : &shared.bulk,
	       (struct job){.run = run,
			    .done = done,
			    .context = context,
			    .bytes = small ? 0 : bytes,
			    .right = small || urgent ? SPACE_HALF_BALLAST : SPACE_ABOVE_FLOOR});
}

void store_write_alone(store_run_fn *run, store_done_fn *done, void *context)
{
	submit(&shared.alone, (struct job){.run = run, .done = done, .context = context});
}

void store_watch_events(loop_fn *fn)
{
	events_watcher = fn;
}

size_t store_backlog(void)
{
	return bytes_in_flight;
}

void store_read(store_run_fn *run, store_done_fn *done, void *context)
{
	submit(&shared.reads, (struct job){.run = run, .done = done, .context = context});
}

int store_read_now(store_run_fn *run, void *context, struct error *err)
{
	struct db *db = &workers[COUNT(workers) - 1].db;
	run(db, context);
	return db_settle(db, err);
}

void store_after_sync(loop_fn *fn, void *context)
{
	pthread_mutex_lock(&shared.lock);
	uint64_t committed = shared.committed;
	bool synced = shared.synced == committed;
	pthread_mutex_unlock(&shared.lock);

	struct sync_waiter *waiter = mem_alloc(sizeof *waiter);
	*waiter = (struct sync_waiter){.commit = committed, .fn = fn, .context = context};
	STAILQ_INSERT_TAIL(&sync_waiters, waiter, entry);
	if (synced)
		uv_async_send(&shared.loop_signal);
}

static int open_connection(struct db *db, const char *path, bool is_writer, struct error *err)
{
	if (db_open(db, path, err) < 0 || (is_writer && migrate(db, path, err) < 0))
		return -1;
	if (is_writer)
		vfs_secure_wal(db);
	db_script(db, PRAGMAS);
	db_script(db,
		  shared.sync_full ? "PRAGMA synchronous = FULL" : "PRAGMA synchronous = NORMAL");
	/* A first read opens the WAL, which the syncer needs. */
	db_script(db, "SELECT * FROM totals");
	return db_settle(db, err);
}

static void close_connections(void)
{
	for (size_t i = 0; i < COUNT(workers); i++)
		db_close(&workers[i].db);
	space_close();
}

int store_open(const char *path, bool sync_full, void (*failed)(void), struct error *err)
{
	failure_watcher = failed;
	shared.sync_full = sync_full;
	if (space_open(path, err) < 0)
		return -1;
	sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
	vfs_register();
	for (size_t i = 0; i < COUNT(workers); i++) {
		workers[i].shared = &shared;
		if (open_connection(&workers[i].db, path, i == WRITER, err) < 0) {
			close_connections();
			return -1;
		}
	}
	uv_async_init(uv_default_loop(), &shared.loop_signal, on_loop_signal);
	uv_unref((uv_handle_t *)&shared.loop_signal);
	for (size_t i = 0; i < COUNT(workers); i++)
		if (pthread_create(&workers[i].thread, NULL, worker_mains[i], &workers[i]) != 0)
			return fail(err, E_UNAVAILABLE, "cannot start the journal's threads");
	return 0;
}

int store_close(struct error *err)
{
	pthread_mutex_lock(&shared.lock);
	shared.closing = true;
	pthread_cond_broadcast(&shared.writer_signal);
	pthread_cond_broadcast(&shared.reader_signal);
	pthread_cond_broadcast(&shared.syncer_signal);
	pthread_mutex_unlock(&shared.lock);
	for (size_t i = 0; i < COUNT(workers); i++)
		pthread_join(workers[i].thread, NULL);
	close_connections();
	uv_close((uv_handle_t *)&shared.loop_signal, NULL);
	return vfs_has_failed() ? db_fail_sync(err) : 0;
}
