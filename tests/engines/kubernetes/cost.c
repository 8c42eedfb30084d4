/* Not a test: `scripts/bench kubernetes` runs this. What links cost the programs that carry them,
 * in processor time, less what those use with no sandbox. */
#include "tests/bench/compare.h"
#include "tests/engines/kubernetes/cluster.h"

#include <stdio.h>
#include <unistd.h>

#define QUIET_S 30
#define IDLE_SANDBOXES 20
#define COMMANDS 1000
#define OUTPUT_MIB 256

static const char *const programs[] = {"kube-apiserver", "kubelet", "containerd"};
static double resting[COUNT(programs)]; /* seconds a second */

/* Prints each program's milliseconds for one of the `units` that `work` does, and leaves
 * each program's share of a core in `load`. */
static void weigh(const char *name, void (*work)(void), double units, double *load)
{
	double before[COUNT(programs)];
	for (size_t i = 0; i < COUNT(programs); i++)
		before[i] = cluster_cpu_seconds(programs[i]);
	double began = now();
	work();
	double seconds = now() - began;
	printf("  %-40s", name);
	for (size_t i = 0; i < COUNT(programs); i++) {
		double used = cluster_cpu_seconds(programs[i]) - before[i];
		printf(" %14.2f", (used - resting[i] * seconds) * 1e3 / units);
		if (load != NULL)
			load[i] = used / seconds;
	}
	printf(" %14.2f\n", seconds * 1e3 / units);
	fflush(stdout);
}

static void rest(void)
{
	sleep(QUIET_S);
}

static void create_all(void)
{
	box_create();
	struct api_call *creates[IDLE_SANDBOXES - 1];
	for (size_t i = 0; i < COUNT(creates); i++)
		creates[i] = api_begin("POST", "/v1/sandboxes", .json = pack("{}"));
	for (size_t i = 0; i < COUNT(creates); i++)
		assert_status(api_finish(creates[i]), 201);
}

static void run_commands(void)
{
	for (int i = 0; i < COMMANDS; i++)
		assert_number(int_of(box_start_with("{s:[s], s:i}", "argv", "true", "wait_ms",
						    PATIENCE_MS),
				     "exit_code"),
			      0);
}

static void flood(void)
{
	box_start("flood", text("dd if=/dev/zero bs=1M count=%d 2>/dev/null", OUTPUT_MIB));
	assert_number(int_of(box_wait("flood"), "output_bytes"), OUTPUT_MIB * MIB);
}

E2E(kubernetes_cost, of_links)
{
	engine_use(&kubernetes_engine);
	printf("  %-40s %14s %14s %14s %14s\n", "milliseconds for", programs[0], programs[1],
	       programs[2], "elapsed");
	double load[COUNT(programs)];
	weigh("a minute with no sandbox", rest, QUIET_S / 60.0, load);
	memcpy(resting, load, sizeof load);
	double api_mib = cluster_memory_mib(programs[0]);
	double own_mib = (double)server_peak_memory() / MIB;
	weigh("a new sandbox", create_all, IDLE_SANDBOXES, NULL);
	weigh("a minute of an idle sandbox", rest, IDLE_SANDBOXES * QUIET_S / 60.0, NULL);
	api_mib = cluster_memory_mib(programs[0]) - api_mib;
	own_mib = (double)server_peak_memory() / MIB - own_mib;
	weigh("a waited `true`", run_commands, COMMANDS, NULL);
	weigh("a MiB of output", flood, OUTPUT_MIB, NULL);
	printf("  for each of %d sandboxes, the API server grew by %.2f MiB and sandbard by %.2f\n",
	       IDLE_SANDBOXES, api_mib / IDLE_SANDBOXES, own_mib / IDLE_SANDBOXES);
	fflush(stdout);
}
