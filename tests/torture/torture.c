#include "tests/torture/torture.h"

#include "tests/support/e2e.h"
#include "tests/torture/arena.h"
#include "tests/torture/crowd.h"
#include "tests/torture/relay.h"

#include <stdio.h>
#include <sys/wait.h>

#define MEMORY_MAX (96 * MIB)
/* A server lives for up to this many of the workers' tasks. */
#define LIFE_TASKS 8
/* An outcome that has not come by then never will. */
#define EXTRA_KILLS_MAX 400
#define STALLED_READERS 12

static void check_memory(void)
{
	verify(SANITIZED || server_peak_memory() < MEMORY_MAX, "the server took %zu MiB",
	       server_peak_memory() / MIB);
}

/* Some die while they still recover from the last death. */
static void let_server_work(struct random *random)
{
	arenas_allow_link_cuts();
	uint64_t due =
		crowd_progress() + (one_in(random, 5) ? 0 : random_below(random, LIFE_TASKS));
	crowd_wait_until(crowd_progress() >= due);
	random_pause(random, 20);
}

static bool has_died(pid_t child)
{
	siginfo_t info = {0};
	return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid != 0;
}

static void kill_server(struct random *random)
{
	if (!one_in(random, 4)) {
		relays_victim = server.pid;
		crowd_wait_until(has_died(server.pid));
	}
	server_kill();
	tally(SERVER_KILLED);
	if (tally_of(SERVER_KILLED) % 100 == 0)
		fprintf(stderr, "%9llu kills\n", (unsigned long long)tally_of(SERVER_KILLED));
}

static void replace_server(struct random *random)
{
	check_memory();
	server_endings++;
	if (one_in(random, 10)) {
		server_stop();
		tally(SERVER_STOPPED);
	} else {
		kill_server(random);
	}
	server_endings++;
	arenas_tap_links(random);
	random_pause(random, one_in(random, 10) ? 400 : 10);
	crowd_start_server(one_in(random, 4) ? "full" : "normal");
}

/* A server with the default limits, whose logs are long enough to fill its memory. */
static void flood_stalled_readers(void)
{
	server_kill();
	server_start("--log-level", "warn");
	const char *flood = text("%s/processes/flood", arenas[0].path);
	assert_status(api_post(text("%s/processes", arenas[0].path), "{s:s, s:s, s:b}", "id",
			       "flood", "command", "cat; cat lower{,,,,,}", "stdin", true),
		      201);
	struct raw *stalled[STALLED_READERS];
	for (size_t i = 0; i < COUNT(stalled); i++) {
		if (i % 3 == 0) {
			stalled[i] = ws_open(text("%s/attach", flood))->raw;
			continue;
		}
		stalled[i] = raw_connect();
		raw_send_head(stalled[i], "GET", text("%s/output?follow=close", flood),
			      i % 3 == 1 ? "" : "Accept: text/event-stream\r\n");
		raw_read_through(stalled[i], "\r\n\r\n");
	}
	assert_status(api("POST", text("%s/input?close=true", flood)), 200);
	assert_number(api_get("%s/output?follow=close", flood)->body.length, 6 * LETTERS);
	check_memory();
	for (size_t i = 0; i < COUNT(stalled); i++)
		raw_close(stalled[i]);
}

void torture_run(uint64_t seed, uint64_t kills)
{
	struct random random = {seed};
	crowd_prepare(&random, 0);
	crowd_start();
	while (tally_of(SERVER_KILLED) < kills || tally_missing() != NULL) {
		verify(tally_of(SERVER_KILLED) < kills + EXTRA_KILLS_MAX, "there were no %s",
		       tally_missing());
		let_server_work(&random);
		replace_server(&random);
	}
	crowd_stop();
	if (!SANITIZED)
		flood_stalled_readers();
	crowd_finish();
}
