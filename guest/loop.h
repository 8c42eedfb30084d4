/* The guest's event loop: descriptors and timers, on one thread. */
#pragma once

#include "base/error.h"

#include <sys/epoll.h>

struct watch {
	int fd; /* -1 when closed */
	void (*ready)(struct watch *watch);
	uint32_t events;
};

struct timer {
	void (*fire)(struct timer *timer);
	int64_t due_ms;
	size_t place; /* in the heap, from 1; 0 when stopped */
};

int loop_init(struct error *err);
/* Waits for something to happen and runs its callbacks. Says whether a descriptor was ready. */
bool loop_run_once(void);

/* `ready` runs while any of `events` holds, or the descriptor has hung up. 0 pauses the watch. */
void watch_set(struct watch *watch, uint32_t events);
/* Closes the descriptor, if open. The watch may then be freed, even from a callback. */
void watch_close(struct watch *watch);

/* Fires once. Starting a running timer moves it. */
void timer_start(struct timer *timer, int64_t delay_ms);
void timer_stop(struct timer *timer);
bool timer_is_running(const struct timer *timer);
