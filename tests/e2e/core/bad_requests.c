/* Requests that are well-formed HTTP and wrong in some other way. */
#include "tests/support/e2e.h"

static struct reply *post_text(const char *path, const char *body)
{
	return api("POST", path, .body = body, .headers = LIST("Content-Type: application/json"));
}

E2E(bad_requests, a_bad_body_is_explained_and_starts_nothing)
{
	server_start();
	box_create();
	static const char *const cases[][2] = {
		{"{\"command\": ", "JSON"},
		{"{\"command\": \"true\"} x", "JSON"},
		{"{\"command\": \"\xff\"}", "JSON"},
		{"{\"command\": \"a\", \"command\": \"b\"}", "duplicate"},
		{"[]", "object"},
		{"{}", "command"},
		{"{\"command\": \"true\", \"argv\": [\"true\"]}", "argv"},
		{"{\"command\": \"true\", \"timeout\": 5}", "timeout"},
		{"{\"command\": \"true\", \"sandbox\": \"other\"}", "sandbox"},
		{"{\"command\": 5}", "command"},
		{"{\"command\": \"a\\u0000b\"}", "NUL"},
		{"{\"argv\": []}", "argv"},
		{"{\"argv\": [\"true\", null]}", "argv"},
		{"{\"command\": \"true\", \"id\": \"../up\"}", "id"},
		{"{\"command\": \"true\", \"id\": \"a\\n\"}", "id"},
		{"{\"command\": \"true\", \"env\": {\"A=B\": \"c\"}}", "env"},
		{"{\"command\": \"true\", \"env\": {\"A\": 1}}", "env"},
		{"{\"command\": \"true\", \"tty\": {\"rows\": 1}}", "cols"},
		{"{\"command\": \"true\", \"tty\": {\"rows\": 0, \"cols\": 1}}", "rows"},
		{"{\"command\": \"true\", \"wait_ms\": -1}", "wait_ms"},
		{"{\"command\": \"true\", \"timeout_ms\": 1.5}", "timeout_ms"},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		check_error(cases[i][0], post_text(BOX "/processes", cases[i][0]), 400,
			    "invalid_request", cases[i][1]);
	require(json_of(api_get(BOX "/processes"), "items.0") == NULL);
}

E2E(bad_requests, a_bad_query_names_the_parameter)
{
	server_start();
	box_create();
	box_start("p", "true");
	static const char *const cases[][2] = {
		{"/v1/sandboxes?limit=0", "limit"},
		{"/v1/sandboxes?limit=1001", "limit"},
		{"/v1/sandboxes?cursor=x", "cursor"},
		{"/v1/sandboxes?colour=red", "colour"},
		{BOX "/processes?active=maybe", "active"},
		{PROCESS("p") "?wait_ms=1x", "wait_ms"},
		{PROCESS("p") "/output?offset=99999999999999999999", "offset"},
		{PROCESS("p") "/output?offset=", "offset"},
		{PROCESS("p") "/output?follow=true", "follow"},
		{PROCESS("p") "/output?stream=stdin", "stream"},
		{PROCESS("p") "/attach", "WebSocket"},
		{BOX "/files?path=", "path"},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		check_error(cases[i][0], api("GET", cases[i][0]), 400, "invalid_request",
			    cases[i][1]);
	assert_status(api("GET", BOX "/files?path=a%00b"), 400);
	assert_status(api("GET", BOX "/files?path=%zz"), 400);
	assert_error(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "NOPE"), 400,
		     "invalid_request", "NOPE");
}

E2E(bad_requests, what_is_missing_is_named)
{
	server_start();
	box_create();
	assert_error(api_get("/v1/sandboxes/nobody/processes"), 404, "not_found", "nobody");
	assert_error(api_get(PROCESS("nothing") "/output"), 404, "not_found", "nothing");
	assert_error(api_get("/v1/nowhere"), 404, "not_found", "/v1/nowhere");
	assert_error(api_post("/v1/sandboxes", "{s:s}", "template", "exotic"), 404, "not_found",
		     "exotic");
	struct reply *refused = assert_error(api("PUT", BOX), 405, "method_not_allowed", "PUT");
	assert_contains(reply_header(refused, "Allow"), "DELETE");
}

E2E(bad_requests, limits_are_refused_by_name)
{
	server_start("--max-json-bytes", "4K", "--max-json-depth", "3", "--max-sandboxes", "1",
		     "--max-processes", "2", "--max-header-bytes", "2K");
	box_create();
	const char *filler = text_repeat("x", 5000);
	assert_error(api_post(BOX "/processes", "{s:s}", "command", filler), 413, "too_large",
		     "--max-json-bytes");
	assert_error(post_text(BOX "/processes", "{\"argv\": [[[]]]}"), 400, "invalid_request",
		     "--max-json-depth");
	assert_error(api("GET", BOX, .headers = LIST(text("Filler: %s", filler))), 431,
		     "headers_too_large", "--max-header-bytes");
	assert_error(api("POST", "/v1/sandboxes"), 429, "limit_reached", "--max-sandboxes");
	assert_status(api("PUT", BOX "/files?path=f", .body = filler), 200);

	box_start("a", GATE("go"));
	box_start("b", "sleep 999");
	assert_error(api_post(BOX "/processes", "{s:s}", "command", "true"), 429, "limit_reached",
		     "--max-processes");
	assert_status(api_post(BOX "/processes", "{s:s, s:s}", "id", "b", "command", "sleep 999"),
		      200);
	box_open_gate("go");
	wait_until(!bool_of(box_wait("a"), "active"));
	assert_text(box_output("echo room"), "room\n");
}

E2E(bad_requests, mangled_bodies_never_upset_the_server)
{
	server_start();
	box_create();
	static const char sound[] =
		"{\"argv\":[\"true\",\"\\u20ac\"],\"env\":{\"A\":\"b\"},\"cwd\":\".\","
		"\"tty\":{\"rows\":24,\"cols\":80},\"timeout_ms\":1000,\"stdin\":false}";
	static const char likely[] = "{}[]\":,\\-.e0\xff";
	struct random random = {6};
	int refused = 0;
	for (int round = 0; round < 200; round++) {
		char body[sizeof sound];
		memcpy(body, sound, sizeof sound);
		for (size_t edits = 1 + random_below(&random, 3); edits > 0; edits--)
			body[random_below(&random, sizeof sound - 1)] =
				likely[random_below(&random, sizeof likely)];
		struct reply *reply = post_text(BOX "/processes", body);
		require(reply->status == 400 || reply->status == 201, "%s: %s", body, reply->text);
		refused += reply->status == 400;
	}
	require(refused > 100);
	assert_text(box_output("echo fine"), "fine\n");
}
