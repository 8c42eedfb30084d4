/* HTTP/1.1 as clients really speak it, and as they should not. */
#include "tests/e2e/http/wire.h"

#include <sys/socket.h>

#define FILE_PATH BOX "/files?path=f"
#define HEALTH "GET /healthz HTTP/1.1\r\nHost: localhost\r\n"

E2E(http1, pipelined_requests_are_answered_in_order)
{
	server_start();
	box_create();
	struct raw *raw = raw_connect();
	raw_send_head(raw, "PUT", FILE_PATH, "Content-Length: 5\r\n");
	raw_send_text(raw, "first");
	raw_send_head(raw, "GET", FILE_PATH, "");
	raw_send_head(raw, "PUT", "/nowhere", "Content-Length: 7\r\n");
	raw_send_text(raw, "ignored");
	raw_send_text(raw, text_repeat(HEALTH "\r\n", 3000));
	raw_send_head(raw, "GET", BOX, "Connection: close\r\n");

	assert_status(wire_read_reply(raw), 200);
	assert_text(wire_read_reply(raw)->text, "first");
	assert_status(wire_read_reply(raw), 404);
	for (int i = 0; i < 3000; i++)
		require(wire_read_reply(raw)->status == 200);
	struct reply *last = wire_read_reply(raw);
	assert_text(text_of(last, "id"), "box");
	assert_text(reply_header(last, "x-content-type-options"), "nosniff");
	assert_text(raw_read_to_end(raw), "");
}

E2E(http1, a_chunked_body_may_arrive_a_byte_at_a_time)
{
	server_start();
	box_create();
	struct raw *raw = raw_connect();
	raw_send_head(raw, "PUT", FILE_PATH, "Transfer-Encoding: chunked\r\n");
	for (const char *next = "3;a=b\r\nabc\r\nA\r\n01234\r\n789\r\n0\r\nX: y\r\n\r\n"; *next;
	     next++)
		raw_send(raw, next, 1);
	assert_status(wire_read_reply(raw), 200);
	assert_text(api_get(FILE_PATH)->text, "abc01234\r\n789");
	wire_assert_alive(raw);
}

E2E(http1, a_reply_of_unknown_length_is_chunked_except_for_http_1_0)
{
	server_start();
	box_create();
	box_start("p", "printf abc; " GATE("go"));
	const char *path = PROCESS("p") "/output?follow=exit";
	struct raw *modern = raw_connect();
	raw_send_head(modern, "GET", path, "");
	assert_text(reply_header(wire_read_reply(modern), "transfer-encoding"), "chunked");
	assert_text(raw_read_through(modern, "abc\r\n"), "3\r\nabc\r\n");
	struct raw *old = raw_connect();
	raw_send_text(old,
		      text("GET %s HTTP/1.0\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n",
			   path, server.token));
	assert_text(reply_header(wire_read_reply(old), "connection"), "close");

	box_open_gate("go");
	assert_text(raw_read_to_end(old), "abc");
	assert_text(raw_read_through(modern, "\r\n\r\n"), "0\r\n\r\n");
	wire_assert_alive(modern);
}

E2E(http1, head_and_absolute_targets_and_h2c_offers_are_served)
{
	server_start();
	struct raw *raw = raw_connect();
	raw_send_head(raw, "HEAD", "/healthz", "");
	assert_contains(raw_read_through(raw, "\r\n\r\n"), "Content-Length: ");
	raw_send_text(raw, "GET http://localhost/healthz HTTP/1.1\r\nHost: localhost\r\n\r\n");
	assert_status(wire_read_reply(raw), 200);
	raw_send_head(raw, "POST", "/v1/sandboxes",
		      "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: \r\n"
		      "Content-Type: application/json\r\nContent-Length: 12\r\n");
	raw_send_text(raw, "{\"id\":\"box\"}");
	assert_text(text_of(wire_read_reply(raw), "id"), "box");
	wire_assert_alive(raw);
}

E2E(http1, continue_is_sent_only_if_the_body_is_wanted)
{
	server_start();
	box_create();
	const char *expecting = "Expect: 100-continue\r\nContent-Length: 2\r\n";
	struct raw *raw = raw_connect();
	raw_send_head(raw, "PUT", FILE_PATH, expecting);
	assert_status(wire_read_reply(raw), 100);
	raw_send_text(raw, "ok");
	assert_status(wire_read_reply(raw), 200);

	raw_send_head(raw, "GET", "/healthz", "Expect: miracles\r\n");
	assert_error(wire_read_reply(raw), 417, "invalid_request", "100-continue");

	raw_send_head(raw, "PUT", "/nowhere", expecting);
	assert_status(wire_read_reply(raw), 404);
	assert_text(raw_read_to_end(raw), "");
}

E2E(http1, an_early_reply_reaches_a_client_that_sends_all_before_it_reads)
{
	server_start();
	size_t size = 32 * MIB;
	struct raw *raw = raw_connect();
	raw_send_head(raw, "PUT", "/nowhere", text("Content-Length: %zu\r\n", size));
	cr_assert(raw_send(raw, scratch_alloc(size), size));
	struct reply *reply = assert_status(wire_read_reply(raw), 404);
	assert_text(reply_header(reply, "connection"), "close");
}

E2E(http1, malformed_requests_get_an_error_and_hide_no_second_request)
{
	static const char *const requests[] = {
		"\x16\x03\x01 not HTTP\r\n\r\n",
		"GET /healthz\r\n\r\n",
		"GET /healthz HTTP/3.0\r\nHost: localhost\r\n\r\n",
		"GET /health z HTTP/1.1\r\nHost: localhost\r\n\r\n",
		"GET /healthz HTTP/1.1\nHost: localhost\n\n",
		HEALTH "No colon\r\n\r\n",
		HEALTH "A: b\r\n folded\r\n\r\n",
		HEALTH "A: b\x01\r\n\r\n",
		HEALTH "Content-Length : 0\r\n\r\n",
		HEALTH "Content-Length: -1\r\n\r\n",
		HEALTH "Content-Length: 99999999999999999999999\r\n\r\n",
		HEALTH "Content-Length: 0\r\nContent-Length: 5\r\n\r\n",
		HEALTH "Content-Length: 5\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
		HEALTH "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
		HEALTH "Transfer-Encoding: chunked\r\nTransfer-Encoding: identity\r\n\r\n",
		"GET /healthz HTTP/1.0\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
	};
	server_start();
	struct raw *bystander = raw_connect();
	for (size_t i = 0; i < COUNT(requests); i++) {
		struct raw *raw = raw_connect();
		raw_send_text(raw, text("%s" HEALTH "\r\n", requests[i]));
		struct reply *reply = wire_read_reply(raw);
		require(reply->status == 400, "%s", requests[i]);
		assert_error(reply, 400, "invalid_request", "malformed");
		assert_text(raw_read_to_end(raw), "");
		raw_close(raw);
	}
	assert_error(wire_ask("GET /healthz HTTP/1.1\r\n\r\n"), 400, "invalid_request", "Host");
	assert_error(wire_ask(HEALTH "Host: other\r\n\r\n"), 400, "invalid_request", "Host");
	assert_error(wire_ask("OPTIONS * HTTP/1.1\r\nHost: localhost\r\n\r\n"), 400,
		     "invalid_request", "target");
	wire_assert_alive(bystander);
}

E2E(http1, a_broken_body_gets_an_error_and_changes_nothing)
{
	static const char *const bodies[] = {
		"3\r\nnew\r\nzz\r\n",    "3\r\nnewer0\r\n\r\n", "3;a\nnew\r\n0\r\n\r\n",
		"fffffffffffffffff\r\n", "3\r\nnew\r\n", /* and no more */
	};
	server_start();
	box_create();
	assert_status(api("PUT", FILE_PATH, .body = "old"), 200);
	for (size_t i = 0; i < COUNT(bodies); i++) {
		struct raw *raw = raw_connect();
		raw_send_head(raw, "PUT", FILE_PATH, "Transfer-Encoding: chunked\r\n");
		raw_send_text(raw, bodies[i]);
		shutdown(raw->fd, SHUT_WR);
		assert_status(wire_read_reply(raw), 400);
		assert_text(api_get(FILE_PATH)->text, "old");
	}
}

E2E(http1, headers_are_limited_in_size_and_number)
{
	server_start();
	assert_status(wire_ask(text(HEALTH "A: %s\r\n\r\n", text_repeat("a", 63 * KIB))), 200);
	assert_error(wire_ask(text(HEALTH "A: %s\r\n\r\n", text_repeat("a", 64 * KIB))), 431,
		     "headers_too_large", "65536");
	assert_error(wire_ask(text("GET /%s", text_repeat("a", MIB))), 431, "headers_too_large",
		     "65536");
	const char *many = "";
	for (int i = 0; i < 300; i++)
		many = text("%sH%d: v\r\n", many, i);
	assert_error(wire_ask(text(HEALTH "%s\r\n", many)), 431, "headers_too_large", "256");
}

E2E(http1, a_client_that_ends_its_side_after_a_request_gets_the_reply)
{
	server_start();
	box_create();
	box_start("p", GATE("go") "; echo late");
	struct raw *raw = raw_connect();
	raw_send_head(raw, "GET", BOX "/processes", "");
	raw_send_head(raw, "GET", PROCESS("p") "?wait_ms=60000", "");
	shutdown(raw->fd, SHUT_WR);
	assert_text(text_of(wire_read_reply(raw), "items.0.id"), "p");
	require(raw_fill(raw, 1), "the connection ended");
	box_open_gate("go");
	assert_text(text_of(assert_status(wire_read_reply(raw), 200), "stdout"), "late\n");
	assert_text(raw_read_to_end(raw), "");
}

E2E(http1, a_client_that_leaves_a_silent_stream_is_noticed)
{
	server_start("--log-level", "debug");
	box_create();
	box_start("p", "sleep 999");
	struct raw *raw = raw_connect();
	raw_send_head(raw, "GET", PROCESS("p") "/output?follow=exit", "");
	raw_read_through(raw, "\r\n\r\n");
	raw_close(raw);
	wait_until(strstr(server_log(), "\"aborted\"") != NULL);
}
