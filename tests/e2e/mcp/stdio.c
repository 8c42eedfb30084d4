/* `sandbar mcp`, while the server is well. */
#include "tests/e2e/mcp/harness.h"

#include <signal.h>

static struct harness *start_in_box(void)
{
	server_start();
	box_create();
	return harness_start("--sandbox", "box");
}

static json_t *gated(const char *name)
{
	return tool_request("shell",
			    pack("{s:s, s:s}", "name", name, "command", GATE("go") "; echo on"));
}

static void wait_started(const char *name)
{
	wait_until(api_get(BOX "/processes/%s", name)->status == 200);
}

E2E(mcp_stdio, speaks_every_revision)
{
	server_start();
	const char *legacy[] = {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"};
	for (size_t i = 0; i < COUNT(legacy); i++) {
		struct harness *harness = harness_start();
		struct reply *opening = harness_ask(
			harness,
			rpc_request("initialize", pack("{s:s}", "protocolVersion", legacy[i])));
		assert_text(text_of(opening, "result.protocolVersion"), legacy[i]);
		harness_write(harness,
			      "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n");
		assert_text(run_in(harness, "echo é"), "é\n");
		harness_write(harness, text("[%s]\n", text_of_json(rpc_request("ping", NULL))));
		harness_end(harness);
		assert_number(json_array_size(harness->received), 3);
		bool has_batches = strcmp(legacy[i], "2025-03-26") == 0;
		require((harness_find(harness, NULL, NULL) != NULL) == has_batches);
	}

	struct harness *harness = harness_start();
#define ask_modern(request) harness_ask(harness, in_version(request, MODERN))
	assert_text(text_of(ask_modern(rpc_request("server/discover", NULL)),
			    "result.supportedVersions.0"),
		    MODERN);
	struct reply *ran = ask_modern(tool_request("shell", pack("{s:s}", "command", "exit 3")));
	assert_starts(tool_text(ran, false), "Exit code 3.");
	assert_text(text_of(ran, "result.resultType"), "complete");
	assert_number(int_of(ask_modern(rpc_request("ping", NULL)), "error.code"), -32601);
	assert_number(int_of(ask_modern(tool_request("a\r\nX: y", pack("{}"))), "error.code"),
		      -32602);
	assert_number(int_of(harness_ask(harness,
					 in_version(rpc_request("tools/list", NULL), "2099-01-01")),
			     "error.code"),
		      -32022);
	harness_send(harness, in_version(rpc_request("subscriptions/listen",
						     pack("{s:{}}", "notifications")),
					 MODERN));
	const json_t *acknowledged = pack("s", "notifications/subscriptions/acknowledged");
	wait_until(harness_find(harness, "method", acknowledged) != NULL);
	harness_end(harness);
}

E2E(mcp_stdio, starts_a_server_and_a_sandbox_for_a_piped_request)
{
	const char *request = text_of_json(tool_request("shell", pack("{s:s}", "command", "pwd")));
	struct harness *harness = harness_start("--sandbox", "project");
	assert_text(run_in(harness, "pwd"), "/workspace\n");
	assert_number(int_of(harness_ask(harness, tool_request("list_sandboxes", pack("{}"))),
			     "error.code"),
		      -32602);
	harness_end(harness);
	server_discover();
	assert_text(text_of(api_get("/v1/sandboxes"), "items.0.id"), "project");

	/* A file as Windows saves it, with no newline at the end. */
	struct program *piped = program_wait(
		program_start(.argv = LIST(binary_path("sandbar"), "mcp", "--sandbox", "project"),
			      .input = text("\xef\xbb\xbf{}\r\n\r\n%s", request)));
	assert_contains(assert_exit(piped, 0)->out, "/workspace");
	assert_contains(piped->out, "-32600");
	assert_exit(program_run(binary_path("sandbar"), "mcp", "--session", "a b"), 2);
	assert_exit(program_run(binary_path("sandbar"), "down"), 0);
}

E2E(mcp_stdio, answers_what_it_cannot_read_and_lives_on)
{
	server_start("--max-json-bytes", "64K");
	struct harness *harness = harness_start();
	const char *head = "{\"method\":\"tools/call\",\"params\":{\"id\":9,\"x\":\"\\\",}";
	const struct {
		const char *filling;
		int code;
		const char *mention;
	} cases[] = {
		{"\\ud83d", -32700, "JSON"},
		{text_repeat("x", 4 * MIB), -32600, "--max-json-bytes"},
		{text_repeat("x", 33 * MIB), -32600, "over 32 MiB"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		harness_write(harness, text("%s%s\"},\"jsonrpc\":\"2.0\",\"id\":%d}\n", head,
					    cases[i].filling, ++harness->last_id));
		struct reply *reply = harness_await(harness, harness->last_id);
		assert_contains(reply->text, cases[i].mention);
		assert_number(int_of(reply, "error.code"), cases[i].code);
	}
	harness_write(harness, "not json\n");
	wait_until(harness_find(harness, "id", json_null()) != NULL);
	assert_text(run_in(harness, "echo fine"), "fine\n");
	harness_end(harness);
}

E2E(mcp_stdio, calls_run_side_by_side_with_progress)
{
	struct harness *harness = start_in_box();
	int slow =
		harness_send(harness, with_meta(gated("slow"), pack("{s:i}", "progressToken", 0)));
	for (int i = 0; i < 300; i++)
		call_begin(harness, "list_processes", "{}");
	for (int id = slow + 1; id <= harness->last_id; id++)
		assert_starts(call_result(harness, id), "Processes");
	wait_until(harness_find(harness, "params.progressToken", pack("i", 0)) != NULL);
	box_open_gate("go");
	assert_text(after_line(call_result(harness, slow), "Output"), "on\n");
	harness_end(harness);
}

E2E(mcp_stdio, cancel_ends_only_the_wait)
{
	struct harness *harness = start_in_box();
	int cancelled = harness_send(harness, gated("alone"));
	json_t *in_batch = gated("member");
	json_object_set_new(in_batch, "id", json_integer(77));
	harness_write(harness, text("[%s,{\"jsonrpc\":\"2.0\",\"id\":78,\"method\":\"ping\"}]\n",
				    text_of_json(in_batch)));
	wait_started("alone");
	wait_started("member");
	harness_cancel(harness, cancelled);
	harness_cancel(harness, 77);
	harness_cancel(harness, 12345);
	wait_until(harness_find(harness, NULL, NULL) != NULL);
	assert_number(int_of(harness_find(harness, NULL, NULL), "0.id"), 78);

	box_open_gate("go");
	assert_text(text_of(box_wait("alone"), "stdout"), "on\n");
	assert_text(text_of(box_wait("member"), "stdout"), "on\n");
	harness_end(harness);
	assert_number(json_array_size(harness->received), 1);
}

E2E(mcp_stdio, a_restarted_harness_finds_what_it_left_running)
{
	struct harness *leaving = start_in_box();
	struct harness *killed = harness_start("--sandbox", "box");
	harness_send(leaving, gated("a"));
	harness_send(killed, gated("b"));
	wait_started("a");
	wait_started("b");
	harness_end(leaving);
	kill(killed->relay->pid, SIGTERM);
	assert_exit(program_wait(killed->relay), 128 + SIGTERM);

	struct harness *harness = harness_start("--sandbox", "box");
	const char *list = call(harness, "list_processes", "{s:b}", "active", true);
	assert_contains(list, "a: Still running.");
	assert_contains(list, "b: Still running.");
	assert_contains(tool_text(harness_ask(harness, gated("a")), true), "To see that one: ");
	box_open_gate("go");
	assert_contains(
		call(harness, "read_output", "{s:s, s:i}", "process", "a", "wait_ms", PATIENCE_MS),
		"Exit code 0. Process a.\nOutput, bytes 0-3 of 3:\non\n");
	harness_end(harness);
}

E2E(mcp_stdio, ends_when_its_output_is_closed)
{
	const char *script =
		"while echo '{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}'; do :; "
		"done | \"$0\" mcp | head -1; echo \"${PIPESTATUS[1]}\"";
	assert_text(program_run("bash", "-c", script, binary_path("sandbar"))->out,
		    "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n141\n");
}
