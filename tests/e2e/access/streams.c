/* What is open with a token ends with it. */
#include "tests/e2e/access/helpers.h"

#define CLOSING "Connection: close\r\n"

/* Answers each connection with the start of an HTTP reply, and then holds it. */
#define HOLDING_SERVER                                                                             \
	"exec python3 -uc \"import socket; s = socket.create_server(('127.0.0.1', 8000)); "        \
	"print('ready'); held = []\nwhile True: c = s.accept()[0]; held.append(c); "               \
	"c.send(b'HTTP/1.1 200 OK\\\\r\\\\n\\\\r\\\\nbegun')\""

static struct raw *open_with(const char *method, const char *path, const char *headers,
			     const char *body)
{
	struct raw *raw = raw_connect();
	raw_send_head(raw, method, path,
		      body == NULL ? headers
				   : text("%sContent-Length: %zu\r\n", headers, strlen(body)));
	if (body != NULL)
		raw_send_text(raw, body);
	return raw;
}

/* Returns once the reply has come as far as `mark`. */
static struct raw *open_stream(const char *path, const char *headers, const char *mark)
{
	struct raw *raw = open_with("GET", path, headers, NULL);
	raw_read_through(raw, mark);
	return raw;
}

static struct raw *open_subscription(void)
{
	json_t *listen = in_version(
		rpc_request("subscriptions/listen", pack("{s:{}}", "notifications")), MODERN);
	struct raw *raw = open_with("POST", "/mcp",
				    CLOSING ACCEPT_BOTH "\r\nMCP-Protocol-Version: " MODERN
							"\r\nMcp-Method: subscriptions/listen\r\n",
				    text_of_json(listen));
	raw_read_through(raw, "acknowledged");
	return raw;
}

E2E(access_streams, revocation_ends_every_kind)
{
	server_start();
	box_create();
	box_start("p", HOLDING_SERVER);
	box_wait_output("p", "ready");
	struct issued bystander = issue("default", "viewer", NULL);
	struct issued token = issue("default", "user", "box");
	as(bystander);
	struct ws *unaffected = ws_open(PROCESS("p") "/attach");

	as(token);
	struct raw *upload =
		open_with("PUT", BOX "/files?path=part", CLOSING "Content-Length: 9\r\n", NULL);
	struct raw *wait = open_with("GET", PROCESS("p") "?wait_ms=600000", CLOSING, NULL);
	json_t *call = tool_request("shell", pack("{s:s, s:s, s:i}", "name", "m", "command",
						  "echo begun; " GATE("never"), "wait_ms", 600000));
	struct raw *tool_call = open_with("POST", "/mcp", CLOSING, text_of_json(call));
	struct raw *events = open_stream(PROCESS("p") "/output?follow=close",
					 CLOSING "Accept: text/event-stream\r\n", "event: output");
	struct raw *cut[] = {
		open_stream(PROCESS("p") "/output?follow=close", CLOSING, "ready"),
		open_stream(BOX "/files/watch", CLOSING, "event: ready"),
		open_stream(BOX "/ports/8000/", CLOSING, "begun"),
		open_stream(BOX "/tunnels/8000", "Connection: Upgrade\r\nUpgrade: sandbar-tcp\r\n",
			    "begun"),
		open_subscription(),
	};
	struct ws *ws = ws_open(PROCESS("p") "/attach");
	wait_until(api_get(PROCESS("m"))->status == 200);

	as_operator();
	assert_status(api_delete("/v1/tokens/%s", token.id), 204);
	assert_number(read_status(upload), 401);
	assert_number(read_status(wait), 401);
	assert_number(read_status(tool_call), 401);
	assert_contains(raw_read_to_end(events), "revoked");
	for (size_t i = 0; i < COUNT(cut); i++)
		require(strstr(raw_read_to_end(cut[i]), "0\r\n\r\n") == NULL,
			"stream %zu looks complete", i);
	assert_text(json_get_text(ws_receive_until(ws, "error", NULL), "code", ""), "unauthorized");
	assert_text(ws_receive(ws), "closed");

	assert_status(api_get(BOX "/files?path=part"), 404);
	require(bool_of(api_get(PROCESS("m")), "active"));
	api_post(PROCESS("p") "/signal", "{s:s}", "signal", "KILL");
	ws_receive_until(unaffected, "exit", NULL);
}

E2E(access_streams, expiry_and_rotation_end_them_too)
{
	server_start();
	box_create();
	box_start("p", GATE("never"));
	struct ws *old = ws_open(PROCESS("p") "/attach");
	struct issued brief =
		issued_by(send_json("POST", "/v1/tokens", "{'role':'viewer','ttl_s':1}"));
	as(brief);
	assert_error(api_get(PROCESS("p") "?wait_ms=600000"), 401, "unauthorized", "expired");
	assert_error(api_get(BOX), 401, "unauthorized", "expired");

	as_operator();
	assert_status(api("POST", "/v1/tokens/server/rotate"), 200);
	assert_contains(json_get_text(ws_receive_until(old, "error", NULL), "message", ""),
			"rotated");
}

E2E(access_streams, another_caller_cannot_cancel_an_mcp_call)
{
	server_start();
	box_create();
	struct issued viewer = issue("default", "viewer", NULL);
	const char *const *session = LIST("Mcp-Session-Id: shared");
	struct api_call *call =
		api_begin("POST", BOX "/mcp", .headers = session,
			  .json = tool_request("shell", pack("{s:s, s:s, s:i}", "name", "m",
							     "command", GATE("go") "; echo through",
							     "wait_ms", 600000)));
	wait_until(api_get(PROCESS("m"))->status == 200);
	as(viewer);
	assert_status(api("POST", BOX "/mcp", .headers = session,
			  .json = json_literal("{'jsonrpc':'2.0','method':'notifications/"
					       "cancelled','params':{'requestId':1}}")),
		      202);
	as_operator();
	box_open_gate("go");
	assert_contains(tool_text(api_finish(call), false), "through");
}
