/* What the passing of time does to sandboxes. One timer serves all, so that one at rest costs
 * nothing but its row. */
#include "base/clock.h"
#include "base/net/loop.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/sessions.h"
#include "sessions/wall_clock.h"

#include <sys/param.h>

#define SWEEP_INTERVAL_MS 500
/* No quota counts them. Beyond this many, the oldest go early. */
#define EXPIRED_MAX 100000

static struct timer *timer;

static void suspend_for_idleness(struct sandbox *sandbox)
{
	sandbox->used_at = clock_steady_ms();
	sandbox_call(sandbox, "suspendIfIdle", NULL, NULL, NULL);
}

static bool has_idled(const struct sandbox *sandbox, int64_t steady_now)
{
	if (!sandbox_seems_idle(sandbox))
		return false;
	int64_t seconds = sandbox_idle_seconds(sandbox);
	return seconds != 0 && steady_now - sandbox->used_at >= seconds * 1000;
}

static void sweep(void *context)
{
	int64_t logs_cutoff = wall_clock_cutoff((int64_t)sessions_settings->log_age_ms);
	int64_t now = wall_clock_now();
	int64_t steady_now = clock_steady_ms();
	size_t expired = sandbox_expired_count();
	for (struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		const struct sandbox_row *row = &sandbox->row;
		if (sandbox->counts_as_expired) {
			if (expired-- > EXPIRED_MAX ||
			    MAX(row->expires_at, row->stopped_at) < logs_cutoff)
				sandbox_delete(sandbox);
		} else if (row->expires_at != 0 && row->expires_at <= now) {
			if (!sandbox->expiring)
				sandbox_expire(sandbox);
		} else if (has_idled(sandbox, steady_now)) {
			suspend_for_idleness(sandbox);
		}
	}
	timer_start(timer, SWEEP_INTERVAL_MS);
}

/* The first comes before any call, since the files of an expired sandbox may be gone already. */
void sweep_start(void)
{
	timer = timer_new(sweep, NULL);
	sweep(NULL);
}

void sweep_stop(void)
{
	timer_free(timer);
	timer = NULL;
}
