/* The tools for processes and sandboxes. */
#include "tests/e2e/mcp/client.h"

#define read_until(process, pattern)                                                               \
	tool("read_output", "{s:s, s:s}", "process", process, "until", pattern)
#define search(process, pattern)                                                                   \
	tool("read_output", "{s:s, s:s}", "process", process, "search", pattern)

static const char *run_named(const char *name, const char *command)
{
	return tool("shell", "{s:s, s:s}", "name", name, "command", command);
}

static void open_gate(const char *name)
{
	tool("write_file", "{s:s, s:s}", "path", name, "content", "");
}

static void assert_fits(const char *result)
{
	size_t lines = 0;
	for (const char *at = result; *at != '\0'; at++)
		lines += *at == '\n';
	require(strlen(result) < 10500 && lines < 2000, "%zu bytes, %zu lines", strlen(result),
		lines);
}

static void assert_plain_declaration(const json_t *declaration)
{
	require(strlen(json_get_text(declaration, "description", "")) < 2048);
	require(json_object_get(json_object_get(declaration, "annotations"), "readOnlyHint") !=
		NULL);
	const char *name;
	const json_t *property;
	json_object_foreach (
		json_object_get(json_object_get(declaration, "inputSchema"), "properties"), name,
		property) {
		assert_contains("string integer boolean", json_get_text(property, "type", "none"));
		require(json_object_get(property, "description") != NULL, "%s", name);
	}
}

static const char *tool_names(const char *path, bool has_sandbox_argument)
{
	struct reply *list = api("POST", path, .json = rpc_request("tools/list", NULL));
	require((json_of(list, "result.tools.0.inputSchema.properties.sandbox") != NULL) ==
		has_sandbox_argument);
	const char *names = "";
	size_t index;
	const json_t *declaration;
	json_array_foreach (json_of(list, "result.tools"), index, declaration) {
		assert_plain_declaration(declaration);
		names = text("%s%s ", names, json_get_text(declaration, "name", ""));
	}
	return names;
}

E2E(mcp_tools, a_sandboxs_endpoint_reaches_no_other)
{
	server_start();
	box_create();
	const char *common =
		"shell read_output send_input screen kill list_processes read_file write_file "
		"edit_file list_dir glob grep checkpoint rollback ";
	assert_text(tool_names(BOX "/mcp", false), common);
	assert_text(tool_names("/mcp", true),
		    text("%slist_sandboxes create_sandbox delete_sandbox ", common));

	json_t *escape =
		tool_request("shell", pack("{s:s, s:s}", "command", "true", "sandbox", "x"));
	assert_contains(tool_text(api("POST", BOX "/mcp", .json = escape), true), "sandbox");
	json_t *list = tool_request("list_sandboxes", pack("{}"));
	assert_number(int_of(api("POST", BOX "/mcp", .json = list), "error.code"), -32602);
	json_t *run = tool_request("shell", pack("{s:s}", "command", "true"));
	assert_contains(tool_text(api("POST", "/v1/sandboxes/default/mcp", .json = run), true),
			"default");
	assert_number(json_array_size(json_of(api_get("/v1/sandboxes"), "items")), 1);
}

E2E(mcp_tools, manages_sandboxes)
{
	server_start();
	assert_starts(tool("list_sandboxes", "{}"), "Sandboxes, oldest first: 0.");
	assert_status(
		api_post("/v1/sandboxes", "{s:s, s:{s:s}}", "id", "default", "env", "A", "mine"),
		201);
	assert_text(after_line(shell("echo $A; touch mark"), "Output"), "mine\n");

	assert_contains(tool("create_sandbox", "{s:s}", "sandbox", "two"), "two was created");
	assert_contains(tool("create_sandbox", "{s:s}", "sandbox", "two"), "exists already");
	const char *long_run =
		tool("shell", "{s:s, s:s}", "command", "ls; seq 9999", "sandbox", "two");
	assert_starts(after_line(long_run, "Output"), "1\n2\n");
	assert_starts(follow_suggestion(long_run, "To read them: "), "Exit code 0.");
	const char *made = keyed_tool("k", "create_sandbox", "{}");
	assert_text(keyed_tool("k", "create_sandbox", "{}"), made);
	assert_starts(tool("list_sandboxes", "{}"),
		      "Sandboxes, oldest first: 3.\ndefault: running");

	assert_contains(tool_error("delete_sandbox", "{}"), "sandbox");
	tool("delete_sandbox", "{s:s}", "sandbox", "two");
	assert_contains(tool_error("shell", "{s:s, s:s}", "command", "ls", "sandbox", "two"),
			"two");
	tool("delete_sandbox", "{s:s}", "sandbox", "default");
	assert_contains(shell("ls"), "No output.");
}

E2E(mcp_tools, shell_puts_the_status_first)
{
	server_start();
	assert_text(run_named("p", "echo out; echo err >&2; echo out; exit 3"),
		    "Exit code 3. Process p.\nOutput, bytes 0-12 of 12:\nout\nerr\nout\n");
	assert_contains(run_named("p", "echo out; echo err >&2; echo out; exit 3"),
			"not run again");
	assert_contains(tool_error("shell", "{s:s, s:s}", "name", "p", "command", "ls"), "Error: ");
	assert_text(after_line(tool("shell", "{s:s, s:s, s:n}", "command", "cat; pwd; echo $PAGER",
				    "cwd", "/tmp", "name"),
			       "Output"),
		    "/tmp\ncat\n");
	assert_starts(shell("kill -9 $$"), "Exit code 137 (killed by SIGKILL).");
	assert_contains(tool("shell", "{s:s, s:i}", "command", "sleep 99", "timeout_ms", 50),
			"(killed at its timeout)");
	assert_text(after_line(shell("printf '\\e[31mred\\e[0m\\r\\n1%%\\r100%%\\n\\xff\\0'"),
			       "Output"),
		    "red\n100%\n\uFFFD\u2400");

	assert_contains(tool_error("shell", "{s:s}", "cmd", "ls"), "command, cwd");
	assert_contains(tool_error("shell", "{}"), "are: command, cwd");
	assert_contains(tool_error("shell", "{s:s, s:i}", "command", "ls", "wait_ms", -1),
			"wait_ms");
	assert_contains(tool_error("read_output", "{s:s}", "process", "nobody"), "nobody");
	assert_contains(tool_error("read_output", "{s:s, s:i}", "process", "p", "offset", 13),
			"has 12 bytes");
}

E2E(mcp_tools, long_call_returns_a_handle)
{
	server_start();
	const char *handle = tool("shell", "{s:s, s:s, s:i}", "name", "slow", "command",
				  "echo first; " GATE("go") "; echo second", "wait_ms", 200);
	assert_starts(handle, "Still running. Process slow.\n");
	const char *first = read_until("slow", "first");
	open_gate("go");
	const char *rest = follow_suggestion(first, "To wait for it: ");
	assert_text(rest, "Exit code 0. Process slow.\nOutput, bytes 6-13 of 13:\nsecond\n");
	assert_text(follow_suggestion(first, "To wait for it: "), rest);
}

E2E(mcp_tools, cut_output_can_be_fetched_whole)
{
	server_start();
	const char *result = run_named("p", "seq -f 'é%g' 20000");
	assert_fits(result);
	const char *head = after_line(result, "Output");
	const char *tail = after_line(result, "omitted");

	auto_buf struct buf whole = {0};
	for (const char *page = result; page != NULL;
	     page = follow_suggestion(page, "To read them: ")) {
		assert_fits(page);
		const char *body = page == result ? head : after_line(page, "Output");
		buf_append(&whole, body, strcspn(body, "["));
	}
	buf_append_text(&whole, tail);
	struct reply *raw = api_get("/v1/sandboxes/default/processes/p/output");
	assert_bytes(&whole, raw->body.data, raw->body.length);

	assert_text(after_line(tool("read_output", "{s:s, s:i}", "process", "p", "offset", -7),
			       "Output"),
		    "20000\n");
	assert_fits(shell("yes '' | head -50000"));
	assert_fits(shell("head -c 300000 /dev/urandom"));
	const char *one_line = shell("yes € | head -100000 | tr -d '\\n'");
	assert_fits(one_line);
	require(strstr(one_line, "\uFFFD") == NULL && strlen(one_line) > 9000);
}

E2E(mcp_tools, split_character_waits_for_its_end)
{
	server_start();
	start_named("p", "printf 'a\\xe2\\x82'; " GATE("go") "; printf '\\xac'");
	const char *first = read_until("p", "a");
	assert_text(after_line(first, "Output"), "a");
	open_gate("go");
	assert_text(after_line(follow_suggestion(first, "To wait for it: "), "Output"), "€");
}

E2E(mcp_tools, waits_for_a_pattern)
{
	server_start();
	const char *launched = run_named(
		"p", "(" GATE("go") "; seq 200000; printf 'on \\e[1m80\\e[0m'; sleep 99) &");
	assert_starts(launched, "Exit code 0; something it started is still running.");
	assert_contains(tool("read_output", "{s:s, s:s, s:i}", "process", "p", "until", "on",
			     "wait_ms", 50),
			"did not appear before the wait ended");
	json_t *request = tool_request("read_output",
				       pack("{s:s, s:s}", "process", "p", "until", "^on \\d+"));
	struct api_call *waiting = api_begin("POST", "/mcp", .json = request);
	open_gate("go");
	assert_contains(tool_text(api_finish(waiting), false), "at byte 1288895: on 80\n");

	assert_starts(tool("kill", "{s:s}", "process", "p"), "Exit code 0. Process p.");
	assert_contains(read_until("p", "never"), "the output has ended");
	assert_contains(tool_error("read_output", "{s:s, s:s}", "process", "p", "until", "("),
			"invalid at position 1");
}

E2E(mcp_tools, searches_a_whole_log)
{
	server_start();
	run_named("p",
		  "seq 300000; head -c 700000 /dev/zero | tr '\\0' a; echo 'needle!'; printf END");
	assert_text(after_line(search("p", "^(7|299999|(?i)end)$"), "Matching lines"),
		    "12: 7\n1988881: 299999\n2688903: END\n");
	const char *in_long_line = search("p", "needle");
	assert_contains(in_long_line, "aaaneedle!\n");
	assert_fits(in_long_line);

	assert_contains(tool("read_output", "{s:s, s:s, s:i}", "process", "p", "until", "END",
			     "wait_ms", 0),
			"at byte 2688903: END");

	const char *capped = search("p", "000$");
	assert_contains(capped, ": 200, each");
	assert_contains(follow_suggestion(capped, "To go on: "), ": 100, each");
	assert_contains(
		tool_error("read_output", "{s:s, s:s}", "process", "p", "search", "(a+)+\\d"),
		"costs too much");
}

E2E(mcp_tools, states_gaps)
{
	server_start("--log-bytes", "1M", "--log-head-bytes", "64K");
	run_named("p", "seq 1000000");
	wait_until(json_of(api_get("/v1/sandboxes/default/processes/p"), "gaps.0") != NULL);
	const char *result = tool("read_output", "{s:s}", "process", "p");
	assert_contains(result, "are gone: retention dropped them");
	assert_contains(result, "\n1000000\n");
	assert_starts(
		after_line(tool("read_output", "{s:s, s:i}", "process", "p", "offset", 300000),
			   "Output"),
		"[Bytes 300000-");
	const char *found = search("p", "^(1|400000|1000000)$");
	assert_contains(found, "are gone");
	assert_text(after_line(found, "are gone"), "0: 1\n6888888: 1000000\n");
}

E2E(mcp_tools, says_that_a_process_was_lost)
{
	server_start();
	box_create();
	box_start("p", "echo before; sleep 99");
	box_wait_output("p", "before");
	box_kill();
	const char *result = tool("read_output", "{s:s, s:s, s:i}", "sandbox", "box", "process",
				  "p", "wait_ms", PATIENCE_MS);
	assert_starts(result, "Lost (sandbox_died)");
	assert_text(after_line(result, "Output"), "before\n");
}

E2E(mcp_tools, sends_input_once)
{
	server_start();
	tool("shell", "{s:s, s:s, s:b, s:i}", "name", "p", "command", "cat", "stdin", true,
	     "wait_ms", 0);
	for (int attempt = 0; attempt < 2; attempt++) {
		const char *result = keyed_tool("k", "send_input", "{s:s, s:s, s:s}", "process",
						"p", "text", "one\n", "until", "one");
		assert_text(after_line(result, "Output"), "one\n");
	}
	const char *last = tool("send_input", "{s:s, s:s, s:b, s:i}", "process", "p", "text", "two",
				"close", true, "wait_ms", PATIENCE_MS);
	assert_starts(last, "Exit code 0.");
	assert_contains(last, "bytes 4-7 of 7:\ntwo");

	start_named("deaf", "sleep 99");
	assert_contains(tool_error("send_input", "{s:s, s:s}", "process", "deaf", "text", "x"),
			"stdin or tty");
}

E2E(mcp_tools, kills_and_lists_processes)
{
	server_start();
	start_named("stubborn", "trap '' TERM; echo ready\nsleep 99");
	start_named("mild", "sh -c 'echo ready; exec sleep 99'");
	read_until("mild", "ready");
	read_until("stubborn", "ready");
	assert_starts(tool("kill", "{s:s, s:s}", "process", "mild", "signal", "HUP"),
		      "Exit code 129 (killed by SIGHUP).");
	assert_contains(tool("kill", "{s:s}", "process", "mild"), "Nothing of it was left");
	assert_contains(tool_error("kill", "{s:s, s:s}", "process", "stubborn", "signal", "NOPE"),
			"NOPE");

	for (int i = 0; i < 30; i++)
		shell("true");
	const char *older = follow_suggestion(tool("list_processes", "{}"), "For older ones: ");
	assert_starts(older, "Processes, newest first: 2.\nmild: Exit code 129");
	const char *active = tool("list_processes", "{s:b}", "active", true);
	assert_contains(active, "stubborn: Still running.");
	assert_contains(active, "6 bytes of output. $ trap '' TERM; echo ready [...]\n");
	require(strstr(active, "mild") == NULL);

	const char *killed = tool("kill", "{s:s}", "process", "stubborn");
	assert_starts(killed, "Exit code 137");
	assert_contains(killed, "KILL followed");
}

E2E(mcp_tools, keyed_write_is_made_once)
{
	server_start();
	const char *first =
		keyed_tool("k", "write_file", "{s:s, s:s}", "path", "f", "content", "old");
	shell("printf new >f");
	assert_text(keyed_tool("k", "write_file", "{s:s, s:s}", "path", "f", "content", "old"),
		    first);
	assert_text(after_line(shell("cat f"), "Output"), "new");
}
