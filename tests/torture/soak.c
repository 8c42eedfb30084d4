#include "tests/support/e2e.h"
#include "tests/torture/arena.h"
#include "tests/torture/crowd.h"
#include "tests/torture/torture.h"

#include <glob.h>
#include <stdio.h>
#include <sys/param.h>

#define SAMPLES 20
#define REST_MS 1000
/* Longer than a link must last for the server to forget the earlier cuts. */
#define LINK_CUT_INTERVAL_MS 10000
/* The server gives back freed memory after two quiet seconds, which it looks for every two. */
#define SETTLE_MS 4500

static long status_field(pid_t pid, const char *field)
{
	const char *line = strstr(file_text(text("/proc/%d/status", pid)), field);
	verify(line != NULL, "process %d has no %s", pid, field);
	return strtol(line + strlen(field), NULL, 10);
}

static long resident_kib(pid_t pid)
{
	return status_field(pid, "RssAnon:");
}

static long threads(pid_t pid)
{
	return status_field(pid, "Threads:");
}

static long descriptors(pid_t pid)
{
	glob_t found;
	verify(glob(text("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &found) == 0,
	       "cannot count the descriptors of process %d; run this as root", pid);
	long count = (long)found.gl_pathc;
	globfree(&found);
	return count;
}

static long heap_kib(pid_t pid)
{
	static const char name[] = "\nsandbar_heap_bytes ";
	const char *line = strstr(api_get("/metrics")->text, name);
	verify(line != NULL, "the server does not report its heap");
	return (long)(strtod(line + strlen(name), NULL) / KIB);
}

static struct gauge {
	const char *name;
	long (*measure)(pid_t pid);
	long slack; /* by how much it may grow */
	bool of_guest;
	long samples[SAMPLES];
} gauges[] = {
	{"KiB of heap", heap_kib, .slack = 512},
	{"KiB resident", resident_kib, .slack = 2048},
	{"descriptors", descriptors, .slack = 2},
	{"threads", threads, .slack = 1},
	{"KiB in the guest", resident_kib, .slack = 128, .of_guest = true},
	{"descriptors in the guest", descriptors, .slack = 1, .of_guest = true},
};

static void take_sample(size_t index, pid_t guest)
{
	fprintf(stderr, "%7llu tasks", (unsigned long long)crowd_progress());
	for (struct gauge *gauge = gauges; gauge < gauges + COUNT(gauges); gauge++) {
		gauge->samples[index] = gauge->measure(gauge->of_guest ? guest : server.pid);
		fprintf(stderr, ", %ld %s", gauge->samples[index], gauge->name);
	}
	fputc('\n', stderr);
}

static int compare(const void *one, const void *other)
{
	return (*(const long *)one > *(const long *)other) -
	       (*(const long *)one < *(const long *)other);
}

static long median_of_quarter(struct gauge *gauge, size_t quarter)
{
	long *samples = gauge->samples + quarter * SAMPLES / 4;
	qsort(samples, SAMPLES / 4, sizeof *samples, compare);
	return samples[SAMPLES / 8];
}

/* The first quarter fills caches and pools. */
static bool is_flat(struct gauge *gauge)
{
	long early = median_of_quarter(gauge, 1);
	long late = median_of_quarter(gauge, 3);
	bool flat = late <= early + gauge->slack;
	fprintf(stderr, "%s: from %ld to %ld %s, where %ld more are allowed\n",
		flat ? "flat" : "GROWS", early, late, gauge->name, gauge->slack);
	return flat;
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
	/* What glibc caches for each thread counts as allocated, and takes long to fill. */
	setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0", 1);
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
	bool all_flat = true;
	for (size_t i = 0; i < COUNT(gauges); i++)
		all_flat &= is_flat(&gauges[i]);
	verify(all_flat, "something grows");
	crowd_finish();
}
