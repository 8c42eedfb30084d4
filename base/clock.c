#include "base/clock.h"

#include <stdio.h>
#include <time.h>

static int64_t read_ms(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_wall_ms(void)
{
	return read_ms(CLOCK_REALTIME);
}

int64_t clock_steady_ms(void)
{
	return read_ms(CLOCK_MONOTONIC);
}

#ifdef WITH_SERVER
int64_t clock_uptime_ms(void)
{
	return read_ms(CLOCK_BOOTTIME);
}
#endif

const char *clock_format(int64_t wall_ms, char text[TIME_TEXT_SIZE])
{
	time_t seconds = (time_t)(wall_ms / 1000);
	struct tm fields = {0};
	gmtime_r(&seconds, &fields);
	size_t length = strftime(text, TIME_TEXT_SIZE, "%Y-%m-%dT%H:%M:%S", &fields);
	snprintf(text + length, TIME_TEXT_SIZE - length, ".%03dZ", (int)(wall_ms % 1000));
	return text;
}

bool clock_parse(const char *text, int64_t *wall_ms)
{
	struct tm fields = {0};
	struct tm zone = {0};
	int64_t milliseconds = 0;
	const char *rest = strptime(text, "%Y-%m-%d", &fields);
	if (rest != NULL && *rest != '\0') {
		rest = strptime(rest, "T%H:%M:%S", &fields);
		if (rest != NULL && *rest == '.')
			for (int64_t unit = 100; *++rest >= '0' && *rest <= '9'; unit /= 10)
				milliseconds += unit * (*rest - '0');
		rest = rest == NULL ? NULL : strptime(rest, "%z", &zone);
	}
	if (rest == NULL || *rest != '\0')
		return false;
	*wall_ms = (timegm(&fields) - zone.tm_gmtoff) * 1000 + milliseconds;
	return true;
}
