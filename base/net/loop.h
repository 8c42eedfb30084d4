/* The program's one event loop, which is libuv's default loop. Call these from its thread only. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef void loop_fn(void *context);

/* Runs `fn` after the current callback has returned and before the loop next sleeps, in order. */
void loop_defer(loop_fn *fn, void *context);
/* The same, but after all of those, so after this turn's replies have been sent. */
void loop_defer_last(loop_fn *fn, void *context);
/* Runs `work`, which may block, on a pool thread, and then `done` on the loop. */
void loop_offload(loop_fn *work, loop_fn *done, void *context);

struct timer;

struct timer *timer_new(loop_fn *fn, void *context);
/* Fires once, replacing any earlier setting. */
void timer_start(struct timer *timer, uint64_t delay_ms);
void timer_stop(struct timer *timer);
bool timer_is_running(const struct timer *timer);
/* Stops it. Safe with NULL, and from the timer's own callback. */
void timer_free(struct timer *timer);
