/* The same calls on two servers: one with a long past, and one with a short one. */
#include "tests/bench/compare.h"
#include "tests/bench/measurements.h"
#include "tests/bench/past.h"
#include "tests/bench/rig.h"
#include "tests/bench/wire.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define LONG_PAST 1000000
#define SHORT_PAST 1000
#define PAGE 100
#define NEIGHBOUR_ROUNDS 300
#define COMMAND "{\"argv\": [\"echo\", \"a line of output\"], \"wait_ms\": 60000}"
#define QUOTA "{\"quotas\": {\"log_bytes\": 1000000000000}}"

/* One round on the rig's present server, which has this many past processes. */
static double (*work)(size_t past);

static size_t long_past(void)
{
	return MAX(scaled(LONG_PAST), SHORT_PAST);
}

static size_t any_up_to(size_t most)
{
	return (size_t)random() % most + 1;
}

static double look_up(size_t past)
{
	char id[ID_SIZE];
	past_id(id, any_up_to(past));
	auto_free char *path = mem_printf(BOX "/processes/%s?wait_ms=1", id);
	double start = now();
	const json_t *process = rig_call("GET", path, NULL);
	double seconds = now() - start;
	if (json_get_text(process, "stdout", "")[0] == '\0')
		die("%s has no output", id);
	return seconds;
}

static double list(const char *query, size_t expected)
{
	auto_free char *path = mem_printf(BOX "/processes?limit=%d&%s", PAGE, query);
	double start = now();
	const json_t *page = rig_call("GET", path, NULL);
	double seconds = now() - start;
	if (json_array_size(json_object_get(page, "items")) != expected)
		die("%s does not have %zu items", path, expected);
	return seconds;
}

static double list_any_page(size_t past)
{
	auto_free char *query = mem_printf("cursor=%zu", PAGE + any_up_to(past - PAGE));
	return list(query, PAGE);
}

static double list_active(size_t past)
{
	return list("active=true", 0);
}

static double read_usage(size_t past)
{
	double start = now();
	const json_t *tenant = rig_call("GET", "/v1/tenants/default", NULL);
	double seconds = now() - start;
	if (json_get_int(json_object_get(tenant, "usage"), "log_bytes", 0) < (int64_t)past)
		die("the tenant's logs are not all counted");
	return seconds;
}

static double restart(size_t past)
{
	return rig_restart();
}

static double start_process(size_t past)
{
	double start = now();
	rig_run(BOX "/processes", COMMAND);
	return now() - start;
}

static double with_long_past(void)
{
	return work(long_past());
}

static double with_short_past(void)
{
	rig_switch();
	double seconds = work(SHORT_PAST);
	rig_switch();
	return seconds;
}

static void compare_pasts(const char *title, double (*chosen)(size_t past), size_t rounds)
{
	printf("  %s:\n", title);
	work = chosen;
	compare(&(struct comparison){.sandbar = with_long_past,
				     .baseline = with_short_past,
				     .baseline_name = "with 1,000",
				     .warm_up_rounds = 3,
				     .rounds = rounds,
				     .goal = 1.5});
}

static void time_neighbour(double *seconds, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		double start = now();
		rig_run("/v1/sandboxes/neighbour/processes", COMMAND);
		seconds[i] = now() - start;
	}
}

static void compare_during_delete(void)
{
	double idle[NEIGHBOUR_ROUNDS];
	double deleting[NEIGHBOUR_ROUNDS];
	size_t count = scaled(NEIGHBOUR_ROUNDS);
	rig_call("POST", "/v1/sandboxes", "{\"id\": \"neighbour\"}");
	time_neighbour(idle, count);
	/* Its answer is not waited for. */
	struct wire wire = wire_connect(rig.port);
	dprintf(wire.fd,
		"DELETE " BOX " HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer %s\r\n\r\n",
		rig.token);
	time_neighbour(deleting, count);
	const char *state = json_get_text(rig_call("GET", BOX, NULL), "state", "");
	if (strcmp(state, "deleting") != 0)
		die("the sandbox is %s, and not being deleted", state);
	wire_close(&wire);
	puts("  a neighbour's waited `echo`, while that sandbox is deleted:");
	compare_tails("while deleting", deleting, "before", idle, count, 20);
}

static void give_past(const char *state_name, size_t count)
{
	rig_call("PUT", "/v1/tenants/default", QUOTA);
	rig_run(BOX "/processes", COMMAND);
	while (json_array_size(json_object_get(rig_call("GET", BOX "/processes?active=true", NULL),
					       "items")) > 0)
		continue;
	rig_kill();
	auto_free char *state = mem_printf("%s/%s", rig.directory, state_name);
	past_fill(state, count);
	rig_restart();
}

void measure_history(void)
{
	double start = now();
	give_past("state", long_past());
	printf("  %zu past processes took %.0f s to copy\n", long_past(), now() - start);
	rig_start_another(NULL);
	give_past("other", SHORT_PAST);
	rig_switch();
	compare_pasts("the server's start", restart, 30);
	compare_pasts("looking up any process, with its output", look_up, 2000);
	compare_pasts("listing any 100", list_any_page, 500);
	compare_pasts("listing the active ones", list_active, 500);
	compare_pasts("the tenant's usage", read_usage, 500);
	compare_pasts("a waited `echo`, under a quota on logs", start_process, 500);
	if (long_past() >= LONG_PAST / 10) /* or the delete would end too soon */
		compare_during_delete();
}
