#include "tests/fuzz/host/fake_loop.h"

#include <sys/queue.h>

struct task {
	loop_fn *fn;
	void *context;
};

struct timer {
	struct task task;
	uint64_t delay_ms;
	bool is_running;
	bool is_due;
	LIST_ENTRY(timer) entry;
};

struct stream {
	const struct stream_events *events;
	void *context;
	struct buf input;
};

static struct buf deferred;
static LIST_HEAD(, timer) timers;
static struct stream *present;
static struct buf sent;

void loop_defer(loop_fn *fn, void *context)
{
	buf_append(&deferred, &(struct task){fn, context}, sizeof(struct task));
}

void loop_run_deferred(void)
{
	while (deferred.length > 0) {
		struct task task;
		memcpy(&task, deferred.data, sizeof task);
		buf_consume(&deferred, sizeof task);
		task.fn(task.context);
	}
	buf_free(&deferred);
}

struct timer *timer_new(loop_fn *fn, void *context)
{
	struct timer *timer = mem_alloc(sizeof *timer);
	timer->task = (struct task){fn, context};
	LIST_INSERT_HEAD(&timers, timer, entry);
	return timer;
}

void timer_start(struct timer *timer, uint64_t delay_ms)
{
	timer->delay_ms = delay_ms;
	timer->is_running = true;
	timer->is_due = false;
}

void timer_stop(struct timer *timer)
{
	timer->is_running = timer->is_due = false;
}

bool timer_is_running(const struct timer *timer)
{
	return timer->is_running;
}

void timer_free(struct timer *timer)
{
	if (timer != NULL)
		LIST_REMOVE(timer, entry);
	free(timer);
}

static struct timer *first_due(void)
{
	struct timer *timer = LIST_FIRST(&timers);
	while (timer != NULL && !timer->is_due)
		timer = LIST_NEXT(timer, entry);
	return timer;
}

void loop_fire_timers(uint64_t delay_ms)
{
	struct timer *timer;
	LIST_FOREACH(timer, &timers, entry)
	timer->is_due = timer->is_running && timer->delay_ms <= delay_ms;
	while ((timer = first_due()) != NULL) {
		timer_stop(timer);
		timer->task.fn(timer->task.context);
	}
	loop_run_deferred();
}

struct stream *stream_open(int fd, const struct stream_events *events, void *context)
{
	CHECK(present == NULL);
	sent.length = 0;
	present = mem_alloc(sizeof *present);
	stream_hand_over(present, events, context);
	return present;
}

void stream_hand_over(struct stream *stream, const struct stream_events *events, void *context)
{
	stream->events = events;
	stream->context = context;
}

struct buf *stream_input(struct stream *stream)
{
	return &stream->input;
}

struct buf *stream_output(struct stream *stream)
{
	CHECK(stream == present);
	return &sent;
}

size_t stream_backlog(const struct stream *stream)
{
	return sent.length;
}

void stream_set_reading(struct stream *stream, bool reading)
{
	CHECK(stream == present);
}

void stream_end_output(struct stream *stream)
{
	CHECK(stream == present && sent.length == 0);
}

int stream_fd(const struct stream *stream)
{
	return -1;
}

const struct error *stream_tls_failure(const struct stream *stream)
{
	return NULL;
}

static void free_stream(void *stream)
{
	buf_free(stream_input(stream));
	free(stream);
}

void stream_close(struct stream *stream)
{
	if (stream == NULL)
		return;
	CHECK(stream == present);
	present = NULL;
	loop_defer(free_stream, stream);
}

struct stream *stream_present(void)
{
	return present;
}

void stream_receive(struct input bytes)
{
	if (present == NULL || bytes.length == 0)
		return;
	buf_append(&present->input, bytes.data, bytes.length);
	present->events->readable(present->context, &present->input);
}

void stream_end(int error)
{
	if (present != NULL)
		present->events->ended(present->context, error);
}

void stream_flush(struct buf *out)
{
	for (loop_fire_timers(0); sent.length > 0; loop_fire_timers(0)) {
		buf_append(out, sent.data, sent.length);
		sent.length = 0;
		if (present != NULL)
			present->events->sent(present->context);
	}
}

struct buf *stream_sent(void)
{
	return &sent;
}
