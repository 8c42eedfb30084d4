#include "backends/run.h"

#include "backends/box_files.h"
#include "backends/limits/limits.h"
#include "backends/tree.h"
#include "backends/wait.h"
#include "base/fd.h"
#include "base/map.h"
#include "base/net/blocking.h"

#include <pthread.h>
#include <sys/queue.h>

/* Of one task on one backend. More wait their turn, and hold up nothing else. */
#define RUNNING_MAX 64

struct run {
	struct lane *lane;
	const struct backend *backend;
	enum backend_task task;
	const struct box *box;
	const struct box *snapshot;
	backend_done_fn *done;
	void *context;
	int result;
	struct error err;
	STAILQ_ENTRY(run) entry;
};

struct lane {
	STAILQ_HEAD(, run) queue;
	size_t running;
};

static struct lane *lane_for(const struct backend *backend, enum backend_task task)
{
	static struct map lanes;
	uintptr_t key[] = {(uintptr_t)backend, task};
	struct lane *lane = map_get(&lanes, key, sizeof key);
	if (lane == NULL) {
		lane = mem_alloc(sizeof *lane);
		STAILQ_INIT(&lane->queue);
		map_put(&lanes, key, sizeof key, lane);
	}
	return lane;
}

static int make_directory(const struct box *box, struct error *err)
{
	if (directory_create(box->directory, 0700) < 0)
		return fail_errno(err, "cannot create %s", box->directory);
	return 0;
}

/* A guest that has stopped listening may still be taking its processes down. */
static int boot(const struct backend *backend, const struct box *box, struct error *err)
{
	if (make_directory(box, err) < 0 ||
	    (backend->keeps_files_here && disk_attach(box, err) < 0) || backend->stop(box, err) < 0)
		return -1;
	if (backend->keeps_files_here)
		disk_release_room(box);
	if (backend->create(box, err) < 0)
		return -1;
	if (backend->start(box, err) == 0)
		return 0;
	err->code = E_UNAVAILABLE;
	return -1;
}

/* No workload runs between a boot and its first connection. */
static int connect_to(const struct backend *backend, const struct box *box, struct error *err)
{
	int fd = backend->connect(box, err);
	if (fd >= 0 && backend->keeps_files_here)
		disk_hold_room(box);
	return fd;
}

static int destroy(const struct backend *backend, const struct box *box, struct error *err)
{
	if (backend->stop(box, err) < 0 || backend->destroy(box, err) < 0 ||
	    (backend->keeps_files_here && disk_remove(box, err) < 0))
		return -1;
	return tree_remove(box->directory, err);
}

static int save(const struct run *run, struct error *err)
{
	if (make_directory(run->snapshot, err) < 0 ||
	    run->backend->save(run->box, run->snapshot, err) < 0)
		return -1;
	return box_entry_sync(run->snapshot, "..", err);
}

static int stage(const struct run *run, struct error *err)
{
	if (make_directory(run->box, err) < 0 ||
	    run->backend->stage(run->box, run->snapshot, err) < 0)
		return -1;
	return box_entry_sync(run->box, "..", err);
}

static int discard(const struct backend *backend, const struct box *snapshot, struct error *err)
{
	return backend->discard(snapshot, err) < 0 ? -1 : tree_remove(snapshot->directory, err);
}

/* Probes take turns, so each clears away what an interrupted one left. */
static int probe(const struct backend *backend, const struct box *box, struct error *err)
{
	static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
	struct error ignored;
	pthread_mutex_lock(&turn);
	destroy(backend, box, &ignored);
	int result = make_directory(box, err) < 0 ? -1 : backend->probe(box, err);
	destroy(backend, box, &ignored);
	pthread_mutex_unlock(&turn);
	return result;
}

static int carry_out(const struct run *run, struct error *err)
{
	if (wait_pause(0, err) < 0)
		return -1;
	if (run->backend->keeps_files_here && run->task != TASK_BOOT)
		disk_reattach(run->box);
	switch (run->task) {
	case TASK_PROBE:
		return probe(run->backend, run->box, err);
	case TASK_BOOT:
		return boot(run->backend, run->box, err);
	case TASK_CONNECT:
		return connect_to(run->backend, run->box, err);
	case TASK_STOP:
		return run->backend->stop(run->box, err);
	case TASK_TIGHTEN:
		return run->backend->tighten(run->box, err);
	case TASK_HIBERNATE:
		return run->backend->hibernate(run->box, err);
	case TASK_WAKE:
		return run->backend->wake(run->box, err);
	case TASK_SAVE:
		return save(run, err);
	case TASK_STAGE:
		return stage(run, err);
	case TASK_COMMIT:
		return run->backend->commit(run->box, err);
	case TASK_DISCARD:
		return discard(run->backend, run->box, err);
	default:
		return destroy(run->backend, run->box, err);
	}
}

static void work(void *context)
{
	struct run *run = context;
	run->result = carry_out(run, &run->err);
	box_report(run->box, "%s", "");
}

static void start_waiting(struct lane *lane);

static void finish(void *context)
{
	auto_free struct run *run = context;
	run->lane->running--;
	start_waiting(run->lane);
	run->done(run->context, run->task == TASK_CONNECT ? run->result : -1,
		  run->result < 0 ? &run->err : NULL);
}

static void start_waiting(struct lane *lane)
{
	for (; lane->running < RUNNING_MAX && !STAILQ_EMPTY(&lane->queue); lane->running++) {
		struct run *run = STAILQ_FIRST(&lane->queue);
		STAILQ_REMOVE_HEAD(&lane->queue, entry);
		blocking_run(work, finish, run);
	}
}

void backend_run_with(const struct backend *backend, enum backend_task task, const struct box *box,
		      const struct box *snapshot, backend_done_fn *done, void *context)
{
	struct run *run = mem_alloc(sizeof *run);
	*run = (struct run){.lane = lane_for(backend, task),
			    .backend = backend,
			    .task = task,
			    .box = box,
			    .snapshot = snapshot,
			    .done = done,
			    .context = context};
	STAILQ_INSERT_TAIL(&run->lane->queue, run, entry);
	start_waiting(run->lane);
}

void backend_run(const struct backend *backend, enum backend_task task, const struct box *box,
		 backend_done_fn *done, void *context)
{
	backend_run_with(backend, task, box, NULL, done, context);
}
