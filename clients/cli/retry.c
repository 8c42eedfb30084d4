#include "clients/cli/retry.h"

#include "base/clock.h"
#include "clients/cli/wait.h"

#include <sys/param.h>

#define FIRST_DELAY_MS 10
#define LONGEST_DELAY_MS 2000
/* A server that asks for a longer pause has no room, which the user should hear at once. */
#define RETRY_AFTER_MAX_S 10
#define SHORT_PATIENCE_MS 3000
/* No try takes this long, so we were stopped or asleep, which uses up no patience. */
#define ABSENCE_MS 70000

/* A wrong address fails at once, and someone who has interrupted us is not kept waiting. */
static int64_t patience_ms(const struct endpoint *endpoint)
{
	if (!endpoint->has_connected)
		return 0;
	if (!endpoint->has_answered || interrupt_pending() != 0)
		return MIN(endpoint->reconnect_ms, SHORT_PATIENCE_MS);
	return endpoint->reconnect_ms;
}

bool retry_later(struct retry *retry, struct endpoint *endpoint, struct timer *timer,
		 struct error *err)
{
	bool is_asked = err->retry_after_s > 0 && err->retry_after_s <= RETRY_AFTER_MAX_S;
	if (err->code != E_UNAVAILABLE && err->code != E_TIMEOUT && !is_asked)
		return false;
	int64_t now = clock_steady_ms();
	if (retry->failures++ == 0) {
		retry->since_ms = now;
		retry->delay_ms = FIRST_DELAY_MS;
	} else if (now - retry->latest_ms > ABSENCE_MS) {
		retry->since_ms += now - retry->latest_ms;
	}
	retry->latest_ms = now;
	/* A kept connection may just have been stale, so one failure is never the last. */
	bool first = retry->failures == 1 && endpoint->has_connected;
	if (!first && now - retry->since_ms >= patience_ms(endpoint)) {
		endpoint->has_answered =
			false; /* so that cleaning up does not wait as long again */
		if (retry->failures > 1)
			error_wrap(err, "gave up after %u tries", retry->failures);
		return false;
	}
	timer_start(timer, is_asked ? UINT64_C(1000) * err->retry_after_s : retry->delay_ms);
	retry->delay_ms = MIN(retry->delay_ms * 2, LONGEST_DELAY_MS);
	return true;
}
