/* What a flood of output costs the commands of another sandbox. */
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"
#include "tests/bench/source.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define NEIGHBOUR "/v1/sandboxes/neighbour"
#define WAITED_ECHO "{\"argv\": [\"echo\", \"hello\"], \"wait_ms\": 60000}"
#define ENDLESS_BYTES (MIB * MIB / 8)
#define TURNS 4
#define TURN_COMMANDS 500
/* Without it, the quick commands between two stalls would outnumber those that meet one. */
#define PAUSE_US 5000
/* Enough to fill every buffer on the way. */
#define FLOOD_UNDER_WAY (32 * (int64_t)MIB)

static void time_commands(double *seconds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		usleep(PAUSE_US);
		double start = now();
		rig_run(NEIGHBOUR "/processes", WAITED_ECHO);
		seconds[i] = now() - start;
	}
}

static int64_t stored_bytes(const char *process)
{
	return json_get_int(rig_call("GET", process, NULL), "output_bytes", 0);
}

/* Returns the flood's rate in MiB/s. */
static double time_commands_in_flood(double *seconds, size_t count)
{
	auto_free char *flood = writer_start(ENDLESS_BYTES);
	writer_release(flood);
	while (stored_bytes(flood) < FLOOD_UNDER_WAY)
		usleep(PAUSE_US);
	double start = now();
	int64_t before = stored_bytes(flood);
	time_commands(seconds, count);
	double rate = (double)(stored_bytes(flood) - before) / MIB / (now() - start);

	auto_free char *signal = mem_printf("%s/signal", flood);
	auto_free char *wait = mem_printf("%s?wait_ms=60000", flood);
	rig_call("POST", signal, "{\"signal\": \"KILL\"}");
	if (json_get_int(rig_call("GET", wait, NULL), "exit_code", 0) != 128 + SIGKILL)
		die("the flood ended too soon");
	return rate;
}

void measure_neighbour(void)
{
	source_prepare_noise();
	rig_call("POST", "/v1/sandboxes", "{\"id\": \"neighbour\"}");
	rig_run(NEIGHBOUR "/processes", WAITED_ECHO);
	size_t each = scaled(TURN_COMMANDS);
	auto_free double *idle = mem_alloc(TURNS * each * sizeof *idle);
	auto_free double *flooded = mem_alloc(TURNS * each * sizeof *flooded);
	double rates = 0;
	for (size_t turn = 0; turn < TURNS; turn++) {
		settle_disk();
		time_commands(idle + turn * each, each);
		rates += time_commands_in_flood(flooded + turn * each, each);
	}
	printf("  the flood was stored at %.0f MiB/s\n", rates / TURNS);
	compare_tails("in a flood", flooded, "idle", idle, TURNS * each, 20);
}
