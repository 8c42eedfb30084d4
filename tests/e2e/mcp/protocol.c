/* JSON-RPC and Streamable HTTP, in every revision. */
#include "tests/e2e/mcp/client.h"

#define REVISION(version) "MCP-Protocol-Version: " version
#define PING "{\"jsonrpc\":\"2.0\",\"id\":7,\"method\":\"ping\"}"
#define INITIALIZED "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}"

#define post(request, ...) api("POST", "/mcp", .json = (request), .headers = LIST(__VA_ARGS__))
#define post_text(request, ...) api("POST", "/mcp", .body = (request), .headers = LIST(__VA_ARGS__))
#define assert_rpc_error(reply, status, code)                                                      \
	assert_number(int_of(assert_status(reply, status), "error.code"), code)

static struct reply *post_modern(const char *method)
{
	return post(in_version(rpc_request(method, NULL), MODERN), ACCEPT_BOTH, REVISION(MODERN),
		    text("Mcp-Method: %s", method));
}

static struct reply *initialize(const char *version)
{
	json_t *params = pack("{s:s, s:{}, s:{s:s, s:s}}", "protocolVersion", version,
			      "capabilities", "clientInfo", "name", "test", "version", "1");
	return assert_status(post(rpc_request("initialize", params), ACCEPT_BOTH), 200);
}

static json_t *shell_request(const char *name, const char *command)
{
	return tool_request("shell", pack("{s:s, s:s, s:i}", "name", name, "command", command,
					  "wait_ms", PATIENCE_MS));
}

/* Sends a request, and returns before its reply. Each line of `headers` ends with "\r\n". */
static struct raw *open_post(const json_t *request, const char *headers)
{
	const char *body = text_of_json(request);
	struct raw *raw = raw_connect();
	raw_send_head(raw, "POST", BOX "/mcp",
		      text(ACCEPT_BOTH "\r\nConnection: close\r\nContent-Length: %zu\r\n%s",
			   strlen(body), headers));
	raw_send_text(raw, body);
	return raw;
}

static struct reply *next_event(struct raw *raw)
{
	raw_read_through(raw, "data: ");
	struct reply *event = scratch_alloc(sizeof *event);
	event->status = 200;
	event->text = raw_read_through(raw, "\n\n");
	event->json = scratch_json(json_loads(event->text, 0, NULL));
	return event;
}

static void wait_running(const char *process)
{
	wait_until(strstr(api_get(BOX "/processes/%s", process)->text, "\"running\"") != NULL);
}

E2E(mcp_protocol, serves_each_legacy_revision)
{
	server_start();
	const char *versions[] = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};
	for (size_t i = 0; i < COUNT(versions); i++) {
		struct reply *hello = initialize(versions[i]);
		assert_text(text_of(hello, "result.protocolVersion"), versions[i]);
		assert_text(text_of(hello, "result.serverInfo.name"), "sandbar");
		assert_text(text_of_json(json_of(hello, "result.capabilities")), "{\"tools\":{}}");
		require(strlen(text_of(hello, "result.instructions")) < 2048);

		const char *header = text(REVISION("%s"), versions[i]);
		assert_text(assert_status(post_text(INITIALIZED, header), 202)->text, "");
		assert_text(text_of_json(post_text(PING, header)->json),
			    "{\"jsonrpc\":\"2.0\",\"id\":7,\"result\":{}}");
		struct reply *ran = post(shell_request(versions[i], "echo $((6 * 7))"), header);
		assert_text(after_line(tool_text(ran, false), "Output"), "42\n");
		require(json_of(ran, "result.resultType") == NULL);
	}
	assert_text(text_of(initialize(MODERN), "result.protocolVersion"), "2025-11-25");
	assert_text(text_of(initialize("1999-01-01"), "result.protocolVersion"), "2025-11-25");
}

E2E(mcp_protocol, serves_the_modern_revision)
{
	server_start();
	struct reply *found = assert_status(post_modern("server/discover"), 200);
	assert_text(text_of_json(json_of(found, "result.supportedVersions")), "[\"" MODERN "\"]");
	assert_contains(text_of(found, "result.instructions"), "sandbox");
	struct reply *cacheable[] = {found, post_modern("tools/list")};
	for (size_t i = 0; i < COUNT(cacheable); i++) {
		assert_text(text_of(cacheable[i], "result.resultType"), "complete");
		assert_text(text_of(cacheable[i], "result.cacheScope"), "private");
		require(int_of(cacheable[i], "result.ttlMs") >= 0);
		require(reply_header(cacheable[i], "mcp-session-id") == NULL);
	}
	struct reply *ran =
		post(in_version(shell_request("p", "echo new"), MODERN), REVISION(MODERN),
		     "Mcp-Method: tools/call", "Mcp-Name: =?base64?c2hlbGw=?=");
	assert_text(after_line(tool_text(ran, false), "Output"), "new\n");
	assert_text(text_of(ran, "result.resultType"), "complete");
	assert_contains(text_of_json(json_of(ran, "result._meta")), META("serverInfo"));
}

E2E(mcp_protocol, refuses_malformed_messages)
{
	server_start("--max-json-bytes", "4K");
	assert_rpc_error(post_text("{\"jsonrpc\":", ACCEPT_BOTH), 400, -32700);
	assert_rpc_error(post_text("", ACCEPT_BOTH), 400, -32700);
	assert_rpc_error(post_text(text("[%s1]", text_repeat("1,", 4096)), ACCEPT_BOTH), 413,
			 -32600);
	const char *invalid[] = {
		"{}",
		"[]",
		"{\"jsonrpc\":\"1.0\",\"id\":1,\"method\":\"ping\"}",
		"{\"jsonrpc\":\"2.0\",\"id\":null,\"method\":\"ping\"}",
		"{\"jsonrpc\":\"2.0\",\"id\":1.5,\"method\":\"ping\"}",
		"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\\u0000x\"}",
		"{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\",\"params\":[]}",
	};
	for (size_t i = 0; i < COUNT(invalid); i++)
		assert_rpc_error(post_text(invalid[i], ACCEPT_BOTH), 400, -32600);
	assert_rpc_error(post_text(PING, REVISION("1999-01-01")), 400, -32600);

	json_t *bad_params[] = {
		rpc_request("initialize", NULL),
		rpc_request("tools/call", NULL),
		rpc_request("tools/list", pack("{s:s}", "cursor", "x")),
		tool_request("no_such_tool", pack("{}")),
		tool_request("shell", pack("[]")),
	};
	for (size_t i = 0; i < COUNT(bad_params); i++)
		assert_rpc_error(post(bad_params[i], ACCEPT_BOTH), 200, -32602);
	struct reply *unknown =
		post_text("{\"jsonrpc\":\"2.0\",\"id\":\"0\",\"method\":\"x\"}", ACCEPT_BOTH);
	assert_rpc_error(unknown, 200, -32601);
	assert_text(text_of(unknown, "id"), "0");
	assert_rpc_error(post(rpc_request("server/discover", NULL), ACCEPT_BOTH), 200, -32601);
	assert_status(post_text("{\"jsonrpc\":\"2.0\",\"id\":0,\"result\":{}}", ACCEPT_BOTH), 202);
}

E2E(mcp_protocol, checks_modern_requests_in_order)
{
	server_start();
	const char *list = "Mcp-Method: tools/list";
	assert_rpc_error(post(rpc_request("tools/list", NULL), REVISION(MODERN)), 400, -32602);
	json_t *no_capabilities = with_meta(rpc_request("tools/list", NULL),
					    pack("{s:s}", META("protocolVersion"), MODERN));
	assert_rpc_error(post(no_capabilities, REVISION(MODERN), list), 400, -32602);

	json_t *request = in_version(rpc_request("tools/list", NULL), MODERN);
	assert_rpc_error(post(request, list), 400, -32020);
	assert_rpc_error(post(request, REVISION("2025-11-25"), list), 400, -32020);
	assert_rpc_error(post(request, REVISION(MODERN)), 400, -32020);
	assert_rpc_error(post(request, REVISION(MODERN), "Mcp-Method: TOOLS/LIST"), 400, -32020);

	const char *call = "Mcp-Method: tools/call";
	const char *names[] = {"X-Other: 1", "Mcp-Name: kill",
			       "Mcp-Name: =?base64?c2hlbGw?=", "Mcp-Name: =?base64?c2hlbGwA?="};
	for (size_t i = 0; i < COUNT(names); i++)
		assert_rpc_error(post(in_version(shell_request("p", "true"), MODERN),
				      REVISION(MODERN), call, names[i]),
				 400, -32020);
	assert_rpc_error(post(in_version(tool_request("nope", pack("{}")), MODERN),
			      REVISION(MODERN), call, "Mcp-Name: nope"),
			 200, -32602);

	struct reply *future =
		post(in_version(request, "2099-01-01"), REVISION("2099-01-01"), list);
	assert_rpc_error(future, 400, -32022);
	assert_text(text_of(future, "error.data.requested"), "2099-01-01");
	assert_text(text_of(future, "error.data.supported.0"), MODERN);
	assert_number(int_of(future, "id"), 1);

	const char *removed[] = {"initialize", "ping", "logging/setLevel", "resources/subscribe"};
	for (size_t i = 0; i < COUNT(removed); i++)
		assert_rpc_error(post_modern(removed[i]), 404, -32601);
	assert_number(json_array_size(json_of(api_get("/v1/sandboxes"), "items")), 0);
}

E2E(mcp_protocol, is_behind_the_access_checks)
{
	server_start();
	assert_status(api("POST", "/mcp", .body = PING, .no_token = true), 401);
	assert_status(post_text(PING, "Origin: http://elsewhere.example"), 403);
	assert_status(api_get("/mcp"), 405);
	assert_status(api_delete("/mcp"), 405);
	assert_status(post_text(PING, "Mcp-Session-Id: from-before-a-restart"), 200);
}

E2E(mcp_protocol, serves_batches_in_the_one_revision_that_has_them)
{
	server_start();
	const char *run =
		text_of_json(tool_request("shell", pack("{s:s}", "command", "echo x >>f")));
	const char *batch = text("[%s,%s,%s,%s,5]", run, INITIALIZED, run, PING);
	for (int attempt = 0; attempt < 2; attempt++) {
		struct reply *replies =
			post_text(batch, REVISION("2025-03-26"), "Idempotency-Key: b");
		assert_number(json_array_size(assert_status(replies, 200)->json), 4);
		assert_starts(text_of(replies, "1.result.content.0.text"), "Exit code 0.");
		assert_number(int_of(replies, "2.id"), 7);
		assert_number(int_of(replies, "3.error.code"), -32600);
	}
	assert_text(after_line(shell("cat f"), "Output"), "x\nx\n");

	assert_status(post_text("[" INITIALIZED "]", ACCEPT_BOTH), 202);
	assert_rpc_error(post_text("[" PING "]", REVISION("2025-06-18")), 400, -32600);
	assert_rpc_error(post_text("[" PING "]", REVISION(MODERN)), 400, -32600);
	assert_rpc_error(post_text(text("[%s" PING "]", text_repeat(PING ",", 32)), ACCEPT_BOTH),
			 400, -32600);
}

E2E(mcp_protocol, acknowledges_a_subscription)
{
	server_start();
	box_create();
	json_t *wanted = pack("{s:{s:b}}", "notifications", "toolsListChanged", true);
	struct raw *raw = open_post(in_version(rpc_request("subscriptions/listen", wanted), MODERN),
				    REVISION(MODERN) "\r\nMcp-Method: subscriptions/listen\r\n");
	struct reply *first = next_event(raw);
	assert_text(text_of(first, "method"), "notifications/subscriptions/acknowledged");
	assert_text(text_of_json(json_of(first, "params")),
		    "{\"_meta\":{\"" META("subscriptionId") "\":1},\"notifications\":{}}");
	raw_read_through(raw, ": waiting\n\n");
	raw_close(raw);
}

E2E(mcp_protocol, streams_progress_during_a_long_wait)
{
	server_start();
	box_create();
	json_t *request = with_meta(shell_request("slow", GATE("go") "; echo done"),
				    pack("{s:s}", "progressToken", "t"));
	struct raw *raw = open_post(request, "");
	assert_contains(raw_read_through(raw, "\r\n\r\n"), "text/event-stream");
	struct reply *event = next_event(raw);
	assert_text(text_of(event, "params.progressToken"), "t");
	box_open_gate("go");
	while (json_of(event, "id") == NULL)
		event = next_event(raw);
	assert_text(after_line(tool_text(event, false), "Output"), "done\n");
	require(strstr(raw_read_to_end(raw), "data:") == NULL);
}

static void cancel_in(const char *session)
{
	json_t *cancel = pack("{s:s, s:s, s:{s:i}}", "jsonrpc", "2.0", "method",
			      "notifications/cancelled", "params", "requestId", 1);
	assert_status(post(cancel, text("Mcp-Session-Id: %s", session)), 202);
}

E2E(mcp_protocol, cancel_ends_only_that_clients_wait)
{
	server_start();
	box_create();
	const char *session = reply_header(initialize("2025-11-25"), "mcp-session-id");
	const char *other = reply_header(initialize("2025-11-25"), "mcp-session-id");
	struct raw *cancelled =
		open_post(shell_request("a", GATE("go")), text("Mcp-Session-Id: %s\r\n", session));
	struct raw *bystander =
		open_post(shell_request("b", GATE("go")), text("Mcp-Session-Id: %s\r\n", other));
	wait_running("a");
	wait_running("b");

	cancel_in(session);
	require(strstr(raw_read_to_end(cancelled), "jsonrpc") == NULL);
	cancel_in(session);
	box_open_gate("go");
	assert_contains(raw_read_to_end(bystander), "Exit code 0.");
	assert_number(int_of(box_wait("a"), "exit_code"), 0);
}

E2E(mcp_protocol, disconnect_ends_only_the_wait)
{
	server_start();
	box_create();
	struct raw *raw =
		open_post(in_version(shell_request("p", GATE("go") "; echo on"), MODERN),
			  REVISION(MODERN) "\r\nMcp-Method: tools/call\r\nMcp-Name: shell\r\n");
	wait_running("p");
	raw_close(raw);
	assert_text(text_of(api_get(PROCESS("p") "?wait_ms=100"), "state"), "running");
	box_open_gate("go");
	assert_text(text_of(box_wait("p"), "stdout"), "on\n");
}

E2E(mcp_protocol, keyed_call_is_finished_after_a_crash)
{
	server_start();
	box_create();
	json_t *request = tool_request(
		"shell", pack("{s:s}", "command", "echo once >>runs; " GATE("go") "; cat runs"));
	open_post(request, "Idempotency-Key: k\r\n");
	wait_until(strlen(file_text(box_path("workspace/runs"))) > 0);
	server_crash_and_restart();
	box_open_gate("go");
	struct reply *again =
		api("POST", BOX "/mcp", .json = request, .headers = LIST("Idempotency-Key: k"));
	assert_text(after_line(tool_text(again, false), "Output"), "once\n");
}
