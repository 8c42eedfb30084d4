#include "tests/support/e2e.h"
#include "tests/torture/arena.h"
#include "tests/torture/crowd.h"
#include "tests/torture/torture.h"

#include <glob.h>
#include <stdio.h>
#include <sys/param.h>

#define SAMPLES 20
#define REST_MS 1500
/* Longer than a link must last for the server to forget the earlier cuts. */
#define LINK_CUT_INTERVAL_MS 10000
#define SETTLE_MS 1000

struct gauge {
	const char *name;
	bool of_guest;
	const char *field; /* of /proc/PID/status; NULL counts descriptors */
	long slack;        /* by how much it may grow */
	long samples[SAMPLES];
};

static struct gauge gauges[] = {
	{"server KiB", false, "RssAnon:", .slack = 2048},
	{"server fds", false, NULL, .slack = 4},
	{"server threads", false, "Threads:", .slack = 1},
	{"guest KiB", true, "RssAnon:", .slack = 256},
	{"guest fds", true, NULL, .slack = 2},
};

static long measure(const struct gauge *gauge, pid_t pid)
{
	if (gauge->field != NULL) {
		const char *line = strstr(file_text(text("/proc/%d/status", pid)), gauge->field);
		verify(line != NULL, "cannot measure %s", gauge->name);
		return strtol(line + strlen(gauge->field), NULL, 10);
	}
	glob_t found;
	verify(glob(text("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &found) == 0,
	       "cannot count %s; run this as root", gauge->name);
	long count = (long)found.gl_pathc;
	globfree(&found);
	return count;
}

static void take_sample(size_t index, pid_t guest)
{
	fprintf(stderr, "%7llu tasks", (unsigned long long)crowd_progress());
	for (struct gauge *gauge = gauges; gauge < gauges + COUNT(gauges); gauge++) {
		gauge->samples[index] = measure(gauge, gauge->of_guest ? guest : server.pid);
		fprintf(stderr, ", %ld %s", gauge->samples[index], gauge->name);
	}
	fputc('\n', stderr);
}

/* A leak lifts the floor, which a busy moment does not. */
static long floor_of_quarter(const struct gauge *gauge, size_t quarter)
{
	long lowest = LONG_MAX;
	for (size_t i = quarter * SAMPLES / 4; i < (quarter + 1) * SAMPLES / 4; i++)
		lowest = MIN(lowest, gauge->samples[i]);
	return lowest;
}

/* The first quarter fills caches and pools. */
static void judge(const struct gauge *gauge)
{
	long early = floor_of_quarter(gauge, 1);
	long late = floor_of_quarter(gauge, 3);
	fprintf(stderr, "%s: %ld in the second quarter, %ld in the last\n", gauge->name, early,
		late);
	verify(late <= early + gauge->slack, "%s grew by more than %ld", gauge->name, gauge->slack);
}

static void work_until(int64_t end)
{
	crowd_start();
	while (clock_steady_ms() < end) {
		arenas_allow_link_cuts();
		int64_t next = MIN(end, clock_steady_ms() + LINK_CUT_INTERVAL_MS);
		crowd_wait_until(clock_steady_ms() >= next);
	}
	crowd_stop();
}

void soak_run(uint64_t seed, uint64_t seconds)
{
	struct random random = {seed};
	crowd_prepare(&random, REST_MS);
	server_stop();
	arenas_tap_links(&random);
	crowd_start_server("normal");
	pid_t guest = arena_guest(&arenas[0]);
	int64_t began = clock_steady_ms();
	for (size_t i = 0; i < SAMPLES; i++) {
		work_until(began + (int64_t)(seconds * 1000 * (i + 1) / SAMPLES));
		usleep(SETTLE_MS * 1000);
		take_sample(i, guest);
	}
	for (size_t i = 0; i < COUNT(gauges); i++)
		judge(&gauges[i]);
	crowd_finish();
}
