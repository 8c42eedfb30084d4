#include "guest/loop.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/log.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

static int epoll_fd = -1;
static struct epoll_event batch[64];
static int batch_size;

/* A binary heap in heap[1..timer_count], soonest first. */
static struct timer **heap;
static size_t heap_capacity;
static size_t timer_count;

int loop_init(struct error *err)
{
	epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	return epoll_fd < 0 ? fail_errno(err, "cannot create the event loop") : 0;
}

void watch_set(struct watch *watch, uint32_t events)
{
	if (watch->fd < 0 || events == watch->events)
		return;
	int operation = watch->events == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD;
	if (events == 0) {
		operation = EPOLL_CTL_DEL;
		for (int i = 0; i < batch_size; i++)
			if (batch[i].data.ptr == watch)
				batch[i].data.ptr = NULL;
	}
	struct epoll_event event = {.events = events, .data.ptr = watch};
	if (epoll_ctl(epoll_fd, operation, watch->fd, &event) < 0) {
		/* The kernel is out of memory, which is as fatal as our own allocation failing. */
		log_error("watch_failed", "error", strerror(errno));
		abort();
	}
	watch->events = events;
}

void watch_close(struct watch *watch)
{
	/* Closing is not enough while a fresh fork still holds a copy of the descriptor. */
	watch_set(watch, 0);
	fd_close(&watch->fd);
}

static void put(struct timer *timer, size_t place)
{
	heap[place] = timer;
	timer->place = place;
}

/* Fills the hole at `place` with `timer`, moving either way until the heap is in order. */
static void settle(struct timer *timer, size_t place)
{
	for (; place > 1 && heap[place / 2]->due_ms > timer->due_ms; place /= 2)
		put(heap[place / 2], place);
	for (size_t child = place * 2; child <= timer_count; child = place * 2) {
		if (child < timer_count && heap[child + 1]->due_ms < heap[child]->due_ms)
			child++;
		if (heap[child]->due_ms >= timer->due_ms)
			break;
		put(heap[child], place);
		place = child;
	}
	put(timer, place);
}

bool timer_is_running(const struct timer *timer)
{
	return timer->place != 0;
}

void timer_start(struct timer *timer, int64_t delay_ms)
{
	timer_stop(timer);
	if (++timer_count >= heap_capacity) {
		heap_capacity = 2 * timer_count;
		heap = mem_resize(heap, heap_capacity * sizeof(struct timer *));
	}
	timer->due_ms = clock_steady_ms() + MIN(delay_ms, INT64_MAX / 2);
	settle(timer, timer_count);
}

void timer_stop(struct timer *timer)
{
	if (!timer_is_running(timer))
		return;
	struct timer *last = heap[timer_count--];
	if (last != timer)
		settle(last, timer->place);
	timer->place = 0;
}

static int next_timeout_ms(void)
{
	if (timer_count == 0)
		return -1;
	int64_t left_ms = heap[1]->due_ms - clock_steady_ms();
	return left_ms < 0 ? 0 : (int)MIN(left_ms, INT_MAX);
}

bool loop_run_once(void)
{
	batch_size = epoll_wait(epoll_fd, batch, COUNT(batch), next_timeout_ms());
	for (int i = 0; i < batch_size; i++) {
		struct watch *watch = batch[i].data.ptr;
		if (watch != NULL)
			watch->ready(watch);
	}
	for (int64_t now_ms = clock_steady_ms(); timer_count > 0 && heap[1]->due_ms <= now_ms;) {
		struct timer *timer = heap[1];
		timer_stop(timer);
		timer->fire(timer);
	}
	return batch_size > 0;
}
