/* What many sandboxes cost: used and deleted, idle, and suspended. */
#include "tests/bench/compare.h"
#include "tests/bench/footprint.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include <stdio.h>
#include <unistd.h>

#define CYCLES 20000
#define SAMPLES 10
/* Growth in the second half that still counts as flat. */
#define FLAT_MIB 1.0
#define IDLE_SANDBOXES 1000
#define IDLE_GOAL_MIB 2.0
#define SUSPENDED_SANDBOXES 10000
#define START_GOAL_S 1.0
#define STARTS 3
/* For the last sandbox's clean-up, and the server's delayed sync. */
#define SETTLE_US 500000

/* Creates a sandbox and runs a command in it. The caller frees its path. */
static char *create_used(const char *request)
{
	char *path =
		mem_printf("/v1/sandboxes/%s",
			   json_get_text(rig_call("POST", "/v1/sandboxes", request), "id", ""));
	auto_free char *processes = mem_printf("%s/processes", path);
	rig_run(processes, "{\"argv\": [\"echo\", \"used\"], \"wait_ms\": 60000}");
	return path;
}

struct sample {
	double resident_mib;
	size_t descriptors;
	struct disk_use disk;
};

static struct sample take_sample(size_t cycles)
{
	usleep(SETTLE_US);
	struct sample sample = {server_memory_mib("VmRSS:"), server_descriptors(), disk_use()};
	printf("  %8zu %10.2f %12zu %12.2f %10.2f %10.2f\n", cycles, sample.resident_mib,
	       sample.descriptors, sample.disk.journal_mib, sample.disk.wal_mib,
	       sample.disk.rest_mib);
	return sample;
}

static void judge_growth(const char *what, double mib, size_t cycles)
{
	printf("  %s grew by %.2f MiB in the second half, %.0f bytes a cycle; the goal of at most "
	       "%.0f MiB is %s\n",
	       what, mib, mib * MIB / (double)cycles, FLAT_MIB, verdict(mib <= FLAT_MIB));
}

void measure_cycles(void)
{
	/* The trail outlives its sandboxes, and would grow up to its default cap. */
	rig_restart_with("--audit-bytes=4M");
	rig_call("DELETE", BOX, NULL);
	size_t step = scaled(CYCLES / SAMPLES);
	struct sample samples[SAMPLES + 1];
	printf("    cycles    RSS MiB  descriptors  journal MiB    WAL MiB   rest MiB\n");
	samples[0] = take_sample(0);
	double seconds = 0;
	for (size_t i = 1; i <= SAMPLES; i++) {
		double start = now();
		for (size_t cycle = 0; cycle < step; cycle++) {
			auto_free char *path = create_used("{}");
			rig_call("DELETE", path, NULL);
		}
		seconds += now() - start;
		samples[i] = take_sample(i * step);
	}
	const struct sample *middle = &samples[SAMPLES / 2];
	const struct sample *last = &samples[SAMPLES];
	size_t half = step * SAMPLES / 2;
	printf("  %.1f ms a cycle\n", seconds * 1e3 / (double)(step * SAMPLES));
	judge_growth("memory", last->resident_mib - middle->resident_mib, half);
	/* The WAL is used over and over, and has a bound of its own. */
	judge_growth("disk use without the WAL",
		     last->disk.journal_mib + last->disk.rest_mib - middle->disk.journal_mib -
			     middle->disk.rest_mib,
		     half);
	size_t processes = sandbox_processes();
	printf("  %zd more descriptors than halfway, and %zu processes left; the goal of none is "
	       "%s\n",
	       (ssize_t)(last->descriptors - middle->descriptors), processes,
	       verdict(last->descriptors <= middle->descriptors && processes == 0));
}

static void insist_on_count(const char *state, size_t expected)
{
	size_t count = 0;
	auto_buf struct buf cursor = {0};
	do {
		auto_free char *path =
			mem_printf("/v1/sandboxes?state=%s&limit=1000%s", state, buf_text(&cursor));
		const json_t *page = rig_call("GET", path, NULL);
		count += json_array_size(json_object_get(page, "items"));
		const char *next = json_get_text(page, "next_cursor", NULL);
		cursor.length = 0;
		if (next != NULL)
			buf_printf(&cursor, "&cursor=%s", next);
	} while (cursor.length > 0);
	if (count != expected)
		die("%zu sandboxes are %s, and not %zu", count, state, expected);
}

void measure_idle(void)
{
	rig_call("DELETE", BOX, NULL);
	size_t count = scaled(IDLE_SANDBOXES);
	double server_before = server_memory_mib("VmRSS:");
	for (size_t i = 0; i < count; i++)
		free(create_used("{\"idle_suspend_s\": 0}"));
	usleep(SETTLE_US);
	insist_on_count("running", count);
	size_t processes = sandbox_processes();
	if (processes < count)
		die("found only %zu processes of %zu sandboxes", processes, count);
	double own = sandbox_pss_mib() / (double)count;
	double in_server = (server_memory_mib("VmRSS:") - server_before) / (double)count;
	printf("  %zu sandboxes with %zu processes; the server has %zu descriptors\n", count,
	       processes, server_descriptors());
	printf("  %.2f MiB each: %.2f of PSS, and %.2f in the server; the goal of at most %.0f MiB "
	       "is %s\n",
	       own + in_server, own, in_server, IDLE_GOAL_MIB,
	       verdict(own + in_server <= IDLE_GOAL_MIB));
}

static void create_suspended(void)
{
	auto_free char *path = create_used("{}");
	auto_free char *suspend = mem_printf("%s/suspend", path);
	rig_call("POST", suspend, "{\"mode\": \"disk\"}");
}

static void judge_nothing_held(const char *when, size_t descriptors_before)
{
	usleep(SETTLE_US);
	size_t processes = sandbox_processes();
	size_t descriptors = server_descriptors();
	printf("  %s: %.1f MiB resident, %zu processes, %zd more descriptors; the goal of none is "
	       "%s\n",
	       when, server_memory_mib("VmRSS:"), processes,
	       (ssize_t)(descriptors - descriptors_before),
	       verdict(processes == 0 && descriptors <= descriptors_before));
}

void measure_suspended(void)
{
	/* By now the server has opened what it opens only once. */
	rig_run(BOX "/processes", "{\"argv\": [\"true\"], \"wait_ms\": 60000}");
	rig_call("DELETE", BOX, NULL);
	insist_on_count("all", 0);
	usleep(SETTLE_US);
	size_t descriptors = server_descriptors();
	size_t count = scaled(SUSPENDED_SANDBOXES);
	for (size_t i = 0; i < count; i++)
		create_suspended();
	printf("  %zu sandboxes, in %.1f MiB of disk\n", count,
	       disk_use().journal_mib + disk_use().rest_mib);
	judge_nothing_held("suspended", descriptors);
	double slowest = 0;
	for (int i = 0; i < STARTS; i++) {
		double seconds = rig_restart();
		slowest = seconds > slowest ? seconds : slowest;
	}
	insist_on_count("suspended", count);
	judge_nothing_held("restarted", descriptors);
	printf("  the slowest of %d starts took %.0f ms; the goal of under %.0f ms is %s\n", STARTS,
	       slowest * 1e3, START_GOAL_S * 1e3, verdict(slowest < START_GOAL_S));
}
