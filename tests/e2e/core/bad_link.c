/* A guest that breaks the link's rules loses its connection, and nothing else suffers. */
#include "tests/e2e/core/pretender.h"

#include <poll.h>

static void start_with_neighbour(void)
{
	server_start();
	sandbox_create("other");
	assert_status(api_post("/v1/sandboxes/other/processes", "{s:s, s:s, s:b}", "id", "cat",
			       "command", "cat", "stdin", true),
		      201);
}

static void assert_neighbour_unharmed(void)
{
	assert_status(
		api("POST", "/v1/sandboxes/other/processes/cat/input?close=true", .body = "alive"),
		200);
	assert_text(api_get("/v1/sandboxes/other/processes/cat/output?follow=exit")->text, "alive");
}

static void assert_dropped(struct pretender *guest, const char *offence)
{
	while (!guest->link->ended) {
		require(wait_for_fd(guest->link->fd, POLLIN, PATIENCE_MS / 4), "kept after %s",
			offence);
		raw_fill(guest->link, guest->link->input.length + 1);
	}
	raw_close(guest->link);
	api_finish(guest->start);
	struct reply *process = api_get(PROCESS("p"));
	require(!json_is_integer(json_of(process, "exit_code")), "%s: %s", offence, process->text);
	assert_text(box_output("echo booted"), "booted\n");
	assert_status(api_delete(BOX), 204);
}

E2E(bad_link, a_bad_greeting)
{
	start_with_neighbour();
	const struct {
		int type;
		const char *payload;
	} cases[] = {
		{LINK_WELCOME, "not JSON"},
		{LINK_WELCOME, "{\"version\": 1}"},
		{LINK_WELCOME, "{\"version\": 999, \"epoch\": \"e\"}"},
		{LINK_WELCOME, text("{\"version\": 1, \"epoch\": \"%s\"}", text_repeat("e", 9000))},
		{LINK_READY, ""},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct pretender guest = pretend();
		send_text(&guest, cases[i].type, 0, cases[i].payload);
		assert_dropped(&guest, text("greeting %zu", i));
	}
	assert_neighbour_unharmed();
}

E2E(bad_link, a_bad_frame)
{
	start_with_neighbour();
	const struct {
		int type;
		const char *payload;
	} cases[] = {
		{200, ""},
		{LINK_START, "{}"},
		{LINK_WELCOME, WELCOME},
		{LINK_EVENT, "short"},
		{LINK_DATA, text_repeat("x", LINK_GUEST_PAYLOAD_MAX + 1)},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct pretender guest = pretend_to_run();
		send_text(&guest, cases[i].type, guest.channel, cases[i].payload);
		assert_dropped(&guest, text("frame %zu", i));
	}
	assert_neighbour_unharmed();
}

E2E(bad_link, a_bad_event)
{
	start_with_neighbour();
	const struct {
		uint64_t sequence;
		int kind;
		const char *body;
	} cases[] = {
		{3, EVENT_STDOUT, "after a hole"},
		{UINT64_MAX, EVENT_STDOUT, "far ahead"},
		{2, 99, ""},
		{2, EVENT_EXITED, "not JSON"},
		{2, EVENT_EXITED, "{}"},
		{2, EVENT_FINISHED, ""},
		{2, EVENT_STDOUT, text_repeat("x", LINK_DATA_MAX + 1)},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct pretender guest = pretend_to_run();
		send_event(&guest, cases[i].sequence, cases[i].kind, cases[i].body);
		assert_dropped(&guest, text("event %zu", i));
	}
	assert_neighbour_unharmed();
}

E2E(bad_link, random_bytes)
{
	start_with_neighbour();
	struct random random = {7};
	for (int round = 0; round < 4; round++) {
		struct pretender guest = round % 2 == 0 ? pretend() : pretend_to_run();
		uint8_t noise[4096];
		random_fill(&random, noise, sizeof noise);
		raw_send(guest.link, noise, sizeof noise);
		assert_dropped(&guest, "noise");
	}
	assert_neighbour_unharmed();
}

E2E(bad_link, output_that_ignores_the_window_costs_bounded_memory)
{
	start_with_neighbour();
	struct pretender guest = pretend_to_run();
	const char *body = text_repeat("x", LINK_DATA_MAX);
	for (uint64_t sequence = 2; sequence < 2000; sequence++)
		if (!send_event(&guest, sequence, EVENT_STDOUT, body))
			break;
	api_finish(guest.start);
	assert_neighbour_unharmed();
	require(SANITIZED || server_peak_memory() < 64 * MIB, "%zu", server_peak_memory());
}
