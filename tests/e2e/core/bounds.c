/* What one request, or a crowd of them, may cost the server. */
#include "tests/support/e2e.h"

#include <signal.h>

static struct reply *post_zeros(size_t count)
{
	return api("POST", "/v1/sandboxes",
		   .body = text("{\"labels\": [%s0]}", text_repeat("0,", count - 1)));
}

E2E(bounds, the_values_in_a_body_are_counted)
{
	server_start();
	assert_error(post_zeros(99998), 400, "invalid_request", "labels");
	assert_error(post_zeros(99999), 413, "too_large", "--max-json-values");
	assert_error(post_zeros(2000000), 413, "too_large", "--max-json-values");
	require(SANITIZED || server_peak_memory() < 64 * MIB);
}

E2E(bounds, large_bodies_share_a_budget_until_their_requests_end)
{
	server_start("--max-json-total-bytes", "1M");
	box_create();
	const char *input = text_repeat("x", 600 * KIB);
	struct api_call *holder =
		api_begin("POST", BOX "/processes",
			  .json = pack("{s:s, s:s, s:s, s:i}", "id", "p", "command", GATE("go"),
				       "input", input, "wait_ms", PATIENCE_MS));
	wait_until(api_get(PROCESS("p"))->status == 200);
	json_t *large = pack("{s:s, s:s}", "command", "true", "input", input);
	assert_error(api("POST", BOX "/processes", .json = large), 503, "unavailable",
		     "--max-json-total-bytes");
	assert_text(box_output("echo small"), "small\n");
	box_open_gate("go");
	assert_status(api_finish(holder), 201);
	assert_status(api("POST", BOX "/processes", .json = large), 201);
}

E2E(bounds, a_client_may_leave_while_its_body_is_parsed)
{
	server_start("--max-json-total-bytes", "5M");
	const char *body = text("{\"unknown\": \"%s\"}", text_repeat("x", 4 * MIB));
	struct raw *raw = raw_connect();
	raw_send_head(raw, "POST", "/v1/sandboxes", text("Content-Length: %zu\r\n", strlen(body)));
	raw_send_text(raw, body);
	raw_close(raw);
	wait_until(api("POST", "/v1/sandboxes", .body = body, .may_break = true)->status == 400);
}

/* The loop's own. The other threads' hold SQLite's caches, which stay. */
static size_t resident_heap(void)
{
	const char *heap = strstr(file_text(text("/proc/%d/smaps", server.pid)), "[heap]");
	require(heap != NULL);
	return strtoul(strstr(heap, "Rss:") + strlen("Rss:"), NULL, 10) * KIB;
}

E2E(bounds, a_quiet_server_gives_back_what_a_flood_took)
{
	server_start();
	box_create();
	size_t before = SANITIZED ? 0 : resident_heap();
	box_start("p", GATE("go") "; head -c 64M /dev/urandom");
	struct ws *reader = ws_open(PROCESS("p") "/attach");
	box_open_gate("go");
	assert_number(json_get_int(ws_receive_until(reader, "exit", NULL), "exit_offset", 0),
		      64 * MIB);
	wait_until(SANITIZED || resident_heap() < before + 3 * MIB);
}

E2E(bounds, unread_large_replies_are_broken_off_oldest_first)
{
	server_start();
	box_create();
	/* As JSON, this is 12 MiB. */
	box_start("p", "head -c 1M /dev/zero; head -c 1M /dev/zero >&2");
	wait_until(!bool_of(api_get(PROCESS("p")), "output_open"));
	struct raw *waiters[40];
	for (size_t i = 0; i < COUNT(waiters); i++) {
		waiters[i] = raw_connect();
		raw_send_head(waiters[i], "GET", PROCESS("p") "?wait_ms=0",
			      "Connection: close\r\n");
	}
	for (size_t i = 0; i < COUNT(waiters); i++)
		require(raw_fill(waiters[i], 1));
	require(SANITIZED || server_peak_memory() < 384 * MIB);
	require(strlen(raw_read_to_end(waiters[0])) < 12 * MIB);
	require(strlen(raw_read_to_end(waiters[COUNT(waiters) - 1])) > 12 * MIB);
}

E2E(bounds, a_frozen_guest_is_given_only_so_much_and_a_signal_has_a_deadline)
{
	server_start();
	box_create();
	box_start("p", "echo ready; sleep 999");
	box_wait_output("p", "ready");
	require(kill(box_guest_pid(), SIGSTOP) == 0);
	struct api_call *signalling =
		api_begin("POST", PROCESS("p") "/signal", .json = pack("{s:s}", "signal", "KILL"));
	json_t *large = pack("{s:s, s:s}", "command", "true", "input", text_repeat("x", 4 * MIB));
	struct reply *start = NULL;
	for (int i = 0; i < 12 && (start == NULL || start->status == 201); i++)
		start = api("POST", BOX "/processes", .json = large);
	assert_error(start, 503, "unavailable", "earlier requests");
	assert_error(api_finish(signalling), 503, "unavailable", "has not answered");
	require(kill(box_guest_pid(), SIGCONT) == 0);
	wait_until(api_post(BOX "/processes", "{s:s}", "command", "true")->status == 201);
}

E2E(bounds, a_variable_too_large_to_run_with_is_refused_by_name)
{
	server_start();
	const char *largest = text_repeat("x", 128 * KIB - sizeof "HUGE=");
	json_t *over = pack("{s:s}", "HUGE", text("%sx", largest));
	assert_error(api_post("/v1/sandboxes", "{s:O}", "env", over), 413, "too_large", "HUGE");
	box_create();
	assert_error(api_post(BOX "/processes", "{s:s, s:O}", "command", "true", "env", over), 413,
		     "too_large", "HUGE");
	box_start_with("{s:s, s:[s], s:{s:s}}", "id", "p", "argv", "true", "env", "HUGE", largest);
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
}
