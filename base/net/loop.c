#include "base/net/loop.h"

#include "base/memory.h"

#include <sys/queue.h>
#include <uv.h>

struct deferred {
	STAILQ_ENTRY(deferred) entry;
	loop_fn *fn;
	void *context;
};

struct offloaded {
	uv_work_t request;
	loop_fn *work;
	loop_fn *done;
	void *context;
};

struct timer {
	uv_timer_t handle;
	loop_fn *fn;
	void *context;
};

STAILQ_HEAD(deferred_queue, deferred);

static struct deferred_queue sooner = STAILQ_HEAD_INITIALIZER(sooner);
static struct deferred_queue last = STAILQ_HEAD_INITIALIZER(last);
static uv_prepare_t before_sleep;

static void run_deferred(uv_prepare_t *handle)
{
	while (!STAILQ_EMPTY(&sooner) || !STAILQ_EMPTY(&last)) {
		struct deferred_queue *queue = STAILQ_EMPTY(&sooner) ? &last : &sooner;
		struct deferred *next = STAILQ_FIRST(queue);
		STAILQ_REMOVE_HEAD(queue, entry);
		next->fn(next->context);
		free(next);
	}
	uv_prepare_stop(handle);
}

static void defer(struct deferred_queue *queue, loop_fn *fn, void *context)
{
	struct deferred *deferred = mem_alloc(sizeof *deferred);
	*deferred = (struct deferred){.fn = fn, .context = context};
	STAILQ_INSERT_TAIL(queue, deferred, entry);
	if (before_sleep.loop == NULL)
		uv_prepare_init(uv_default_loop(), &before_sleep);
	uv_prepare_start(&before_sleep, run_deferred);
}

void loop_defer(loop_fn *fn, void *context)
{
	defer(&sooner, fn, context);
}

void loop_defer_last(loop_fn *fn, void *context)
{
	defer(&last, fn, context);
}

static void run_work(uv_work_t *request)
{
	struct offloaded *job = container_of(request, struct offloaded, request);
	job->work(job->context);
}

static void finish_work(uv_work_t *request, int status)
{
	struct offloaded *job = container_of(request, struct offloaded, request);
	job->done(job->context);
	free(job);
}

void loop_offload(loop_fn *work, loop_fn *done, void *context)
{
	struct offloaded *job = mem_alloc(sizeof *job);
	*job = (struct offloaded){.work = work, .done = done, .context = context};
	uv_queue_work(uv_default_loop(), &job->request, run_work, finish_work);
}

struct timer *timer_new(loop_fn *fn, void *context)
{
	struct timer *timer = mem_alloc(sizeof *timer);
	*timer = (struct timer){.fn = fn, .context = context};
	uv_timer_init(uv_default_loop(), &timer->handle);
	return timer;
}

static void fire(uv_timer_t *handle)
{
	struct timer *timer = container_of(handle, struct timer, handle);
	timer->fn(timer->context);
}

void timer_start(struct timer *timer, uint64_t delay_ms)
{
	uv_timer_start(&timer->handle, fire, delay_ms, 0);
}

void timer_stop(struct timer *timer)
{
	uv_timer_stop(&timer->handle);
}

bool timer_is_running(const struct timer *timer)
{
	return uv_is_active((const uv_handle_t *)&timer->handle);
}

static void free_closed(uv_handle_t *handle)
{
	free(container_of(handle, struct timer, handle));
}

void timer_free(struct timer *timer)
{
	if (timer != NULL)
		uv_close((uv_handle_t *)&timer->handle, free_closed);
}
