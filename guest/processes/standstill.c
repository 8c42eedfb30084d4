#include "guest/processes/standstill.h"

#include "base/clock.h"
#include "base/map.h"
#include "guest/children.h"
#include "guest/processes/descendants.h"

#include <errno.h>
#include <sys/queue.h>
#include <unistd.h>

/* A process that has not stopped by then is in the kernel, and stops when it comes out. The second
 * is for one that may only be waiting for a processor. */
#define STUCK_MS 1000
#define STARVED_MS 4000
/* After so many escapes, a process is taken to fork and exit faster than /proc can be read. */
#define ESCAPES_MAX 20

struct stop {
	pid_t target; /* negative for a group */
	int64_t sent_ms;
	SLIST_ENTRY(stop) entry;
};

struct round {
	struct map moving; /* by pid */
	struct error *err;
};

static SLIST_HEAD(, stop) newest_first;
static struct map stops_by_target;
static int escapes;

/* NULL and errno if the signal was refused. */
static const struct stop *send_stop(pid_t target)
{
	if (kill(target, SIGSTOP) < 0)
		return NULL;
	struct stop *stop = map_get(&stops_by_target, NUMBER_KEY(target));
	if (stop == NULL) {
		stop = mem_alloc(sizeof *stop);
		*stop = (struct stop){.target = target, .sent_ms = clock_steady_ms()};
		SLIST_INSERT_HEAD(&newest_first, stop, entry);
		map_put(&stops_by_target, NUMBER_KEY(target), stop);
	}
	return stop;
}

/* Returns 1 if it may still be moving. */
static int stop_task(const struct task *task, struct error *err)
{
	if (task_is_still(task))
		return 0;
	const struct stop *stop = send_stop(task->pid);
	if (stop == NULL && errno != ESRCH)
		return fail_errno(err, "cannot stop process %d in the sandbox", task->pid);
	return stop == NULL ||
	       clock_steady_ms() - stop->sent_ms < (task->state == 'D' ? STUCK_MS : STARVED_MS);
}

static int visit(const struct task *task, void *context)
{
	struct round *round = context;
	if (child_is_bystander(task->pid))
		return 0;
	int moving = 1;
	if (map_get(&round->moving, NUMBER_KEY(task->parent)) == NULL)
		moving = stop_task(task, round->err);
	/* It has just ended, so it may have left a child that the census lacks. */
	bool is_orphan = task->parent == getpid() || child_is_bystander(task->parent);
	bool has_escaped = is_orphan && moving >= 0 && task_has_ended(task);
	if (has_escaped && ++escapes > ESCAPES_MAX && task->group > 1 && task->group != getpgrp())
		send_stop(-task->group);
	if (moving > 0 || has_escaped)
		map_put(&round->moving, NUMBER_KEY(task->pid), round);
	return moving < 0 ? -1 : 0;
}

int standstill_advance(struct error *err)
{
	struct round round = {.err = err};
	int missed = descendants_visit(visit, &round, err);
	int moving = (int)round.moving.count;
	map_clear(&round.moving);
	return missed < 0 ? -1 : moving + missed;
}

void standstill_end(void)
{
	while (!SLIST_EMPTY(&newest_first)) {
		struct stop *stop = SLIST_FIRST(&newest_first);
		SLIST_REMOVE_HEAD(&newest_first, entry);
		kill(stop->target, SIGCONT);
		free(stop);
	}
	map_clear(&stops_by_target);
	escapes = 0;
}
