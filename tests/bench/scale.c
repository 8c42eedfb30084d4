/* How one server fares as running sandboxes are added: idle, and then all printing. */
#include "base/fd.h"
#include "tests/bench/compare.h"
#include "tests/bench/footprint.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SANDBOXES 4000
#define STEPS 4
#define PROBES 400
#define WINDOW_S 5
#define TRUE_REQUEST "{\"argv\": [\"true\"], \"wait_ms\": 60000}"
/* A line a second, without a fork for each. */
#define TICKER_REQUEST                                                                             \
	"{\"id\": \"ticker\", \"command\": \"exec 9<> <(:); while :; do echo a line of a log; "    \
	"read -t 1 -u 9; done\"}"

static double run_true(size_t sandbox)
{
	auto_free char *path = mem_printf("/v1/sandboxes/s%zu/processes", sandbox);
	double start = now();
	rig_run(path, TRUE_REQUEST);
	return now() - start;
}

/* Of all the server's threads, or of the one that runs its loop. */
static double cpu_seconds(bool loop_only)
{
	auto_free char *path = loop_only
				       ? mem_printf("/proc/%d/task/%d/stat", rig.server, rig.server)
				       : mem_printf("/proc/%d/stat", rig.server);
	auto_buf struct buf text = {0};
	file_read_all(path, &text, MIB);
	/* User and system time are the twelfth and thirteenth fields after the name. */
	char *field = strrchr(buf_text(&text), ')');
	for (int i = 0; i < 12 && field != NULL; i++)
		field = strchr(field + 1, ' ');
	if (field == NULL)
		die("cannot read %s", path);
	double user = strtod(field, &field);
	return (user + strtod(field, NULL)) / (double)sysconf(_SC_CLK_TCK);
}

static int ascending(const void *left, const void *right)
{
	double difference = *(const double *)left - *(const double *)right;
	return (difference > 0) - (difference < 0);
}

static void print_row(size_t running, size_t printing)
{
	double all = cpu_seconds(false);
	double loop = cpu_seconds(true);
	double start = now();
	sleep(WINDOW_S);
	double percent = 100 / (now() - start);
	all = (cpu_seconds(false) - all) * percent;
	loop = (cpu_seconds(true) - loop) * percent;

	double seconds[PROBES];
	size_t probes = scaled(PROBES);
	for (size_t i = 0; i < probes; i++)
		seconds[i] = run_true(i * running / probes);
	qsort(seconds, probes, sizeof *seconds, ascending);
	printf("  %8zu %9zu %8.1f %12zu %6.1f %7.1f %10.2f %8.2f\n", running, printing,
	       server_memory_mib("VmRSS:"), server_descriptors(), all, loop,
	       seconds[probes / 2] * 1e3, seconds[(probes * 99 - 1) / 100] * 1e3);
}

static void add_sandbox(size_t sandbox)
{
	auto_free char *request = mem_printf("{\"id\": \"s%zu\", \"idle_suspend_s\": 0}", sandbox);
	rig_call("POST", "/v1/sandboxes", request);
	run_true(sandbox);
}

static void start_ticker(size_t sandbox)
{
	auto_free char *path = mem_printf("/v1/sandboxes/s%zu/processes", sandbox);
	rig_call("POST", path, TICKER_REQUEST);
}

static void insist_on_ticker(size_t sandbox)
{
	auto_free char *path = mem_printf("/v1/sandboxes/s%zu/processes/ticker", sandbox);
	const json_t *ticker = rig_call("GET", path, NULL);
	if (strcmp(json_get_text(ticker, "state", ""), "running") != 0 ||
	    json_get_int(ticker, "output_bytes", 0) == 0)
		die("the ticker in s%zu is not printing", sandbox);
}

void measure_scale(void)
{
	rig_call("DELETE", BOX, NULL);
	size_t step = scaled(SANDBOXES / STEPS);
	size_t count = step * STEPS;
	double empty_mib = server_memory_mib("VmRSS:");
	size_t empty_descriptors = server_descriptors();
	printf("   running  printing  RSS MiB  descriptors  CPU %%  loop %%  median ms   p99 ms\n");
	for (size_t i = 1; i <= count; i++) {
		add_sandbox(i - 1);
		if (i % step == 0)
			print_row(i, 0);
	}
	double each_kib = (server_memory_mib("VmRSS:") - empty_mib) * KIB / (double)count;
	double each_descriptors =
		(double)(server_descriptors() - empty_descriptors) / (double)count;
	double own_mib = sandbox_pss_mib() / (double)count;
	double processes = (double)sandbox_processes() / (double)count;
	for (size_t i = 1; i <= count; i++) {
		start_ticker(i - 1);
		if (i % step == 0)
			print_row(count, i);
	}
	printf("  an idle one costs the server %.1f KiB and %.1f descriptors, and has %.1f "
	       "processes with %.2f MiB\n",
	       each_kib, each_descriptors, processes, own_mib);

	double listed = rig_restart();
	double start = now();
	run_true(count - 1);
	double last = listed + now() - start;
	for (size_t i = 0; i < count; i++)
		insist_on_ticker(i);
	printf("  after a SIGKILL, a new server lists in %.2f s, and has run a command in the "
	       "newest sandbox at %.2f s\n",
	       listed, last);
}
