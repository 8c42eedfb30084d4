/* What auditing costs: the same work on two servers, one of them with --no-audit. */
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/rig.h"

#include "base/fd.h"

#include <fcntl.h>
#include <unistd.h>

#define WAITED_TRUE "{\"argv\": [\"true\"], \"wait_ms\": 60000}"
#define MAKE_NOISE "{\"command\": \"head -c 32M /dev/urandom > n\", \"wait_ms\": 60000}"
#define WRITER "{\"command\": \"cat n n n n n n n n\"}"
#define WRITER_BYTES (256 * MIB)

static int audited_port;
static int unaudited_port;

static void start_both(void)
{
	audited_port = rig.port;
	rig_start_another("--no-audit");
	unaudited_port = rig.port;
}

static double run_true(int port)
{
	rig.port = port;
	double start = now();
	rig_run(BOX "/processes", WAITED_TRUE);
	return now() - start;
}

static double audited_true(void)
{
	return run_true(audited_port);
}

static double unaudited_true(void)
{
	return run_true(unaudited_port);
}

static void check_trails(void)
{
	rig.port = unaudited_port;
	int64_t events_without = json_get_int(rig_call("GET", "/v1/events/head", NULL), "seq", -1);
	rig.port = audited_port;
	const json_t *verdict = rig_call("GET", "/v1/events/verify", NULL);
	if (events_without != 0 || !json_get_bool(verdict, "ok") ||
	    json_get_int(verdict, "logs", 0) == 0)
		die("just one of the servers must have a trail, and that must verify");
}

void measure_audit(void)
{
	start_both();
	compare(&(struct comparison){.sandbar = audited_true,
				     .baseline = unaudited_true,
				     .baseline_name = "--no-audit",
				     .warm_up_rounds = 200,
				     .rounds = 4000,
				     .goal = 1.1});
	check_trails();
}

static double store_output(int port)
{
	auto_fd int directory = open(rig.directory, O_RDONLY | O_CLOEXEC);
	syncfs(directory);
	rig.port = port;
	double start = now();
	auto_free char *wait =
		mem_printf(BOX "/processes/%s/output?stream=stderr&follow=exit",
			   json_get_text(rig_call("POST", BOX "/processes", WRITER), "id", ""));
	rig_call("GET", wait, NULL);
	double seconds = now() - start;
	const json_t *newest = json_array_get(
		json_object_get(rig_call("GET", BOX "/processes?limit=1", NULL), "items"), 0);
	if (json_get_int(newest, "stdout_bytes", 0) != WRITER_BYTES)
		die("the log does not have %zu bytes", WRITER_BYTES);
	return seconds;
}

static double audited_output(void)
{
	return store_output(audited_port);
}

static double unaudited_output(void)
{
	return store_output(unaudited_port);
}

void measure_hashing(void)
{
	rig_run(BOX "/processes", MAKE_NOISE);
	start_both();
	rig_run(BOX "/processes", MAKE_NOISE);
	compare(&(struct comparison){.sandbar = audited_output,
				     .baseline = unaudited_output,
				     .baseline_name = "--no-audit",
				     .rounds = 7,
				     .bytes = WRITER_BYTES,
				     .goal = 0.8});
	check_trails();
}
