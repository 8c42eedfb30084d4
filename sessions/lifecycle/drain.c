#include "sessions/lifecycle/drain.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/net/loop.h"
#include "sessions/link/link.h"
#include "sessions/sandbox.h"

#define CHECK_MS 10
#define SILENCE_MS 5000
#define LONGEST_MS 20000

struct drain {
	struct sandbox *sandbox;
	void (*done)(struct sandbox *sandbox);
	struct timer *timer;
	int64_t started_at;
	int64_t heard_at;
};

static bool is_drained(const struct sandbox *sandbox)
{
	return link_is_ready(sandbox->link) && TAILQ_EMPTY(&sandbox->processes) &&
	       sandbox->starts_being_recorded == 0;
}

static void check(void *context)
{
	struct drain *drain = context;
	struct sandbox *sandbox = drain->sandbox;
	int64_t now = clock_steady_ms();
	if (sandbox->uncommitted_bytes > 0)
		drain->heard_at = now;
	if (is_drained(sandbox)) {
		drain->done(sandbox);
	} else if (now - drain->heard_at >= SILENCE_MS || now - drain->started_at >= LONGEST_MS) {
		log_warn("sandbox_not_drained", "sandbox", sandbox->row.id);
		drain->done(sandbox);
	} else {
		timer_start(drain->timer, CHECK_MS);
	}
}

struct drain *drain_start(struct sandbox *sandbox, void (*done)(struct sandbox *sandbox))
{
	struct drain *drain = mem_alloc(sizeof *drain);
	int64_t now = clock_steady_ms();
	*drain = (struct drain){sandbox, done, timer_new(check, drain), now, now};
	timer_start(drain->timer, 0);
	return drain;
}

void drain_free(struct drain *drain)
{
	if (drain != NULL)
		timer_free(drain->timer);
	free(drain);
}
