/* How long the tools wait, for what, and what they show of the meantime. */
#include "tests/e2e/mcp/client.h"

#define MARGIN_MS 8000

static long declared_wait_ms(void)
{
	const char *description =
		text_of(api("POST", "/mcp", .json = rpc_request("tools/list", NULL)),
			"result.tools.0.inputSchema.properties.wait_ms.description");
	assert_contains(description, "By default ");
	return strtol(strstr(description, "By default ") + strlen("By default "), NULL, 10);
}

/* A repeat waits only what is left, which spares a test the rest. */
static struct api_call *begin_after(long waited_ms, json_t *args)
{
	return api_begin("POST", "/mcp", .json = tool_request("shell", args),
			 .headers = LIST(text("Idempotency-Key: k%ld", waited_ms),
					 text("Sandbar-Waited-Ms: %ld", waited_ms)));
}

E2E(mcp_waits, sleep_120_gives_a_handle_after_the_declared_wait)
{
	server_start();
	shell("true");
	long wait_ms = declared_wait_ms();
	require(wait_ms + MARGIN_MS < 60000, "clients give up after a minute");
	struct api_call *ending = begin_after(
		wait_ms, pack("{s:s, s:i}", "command", "sleep 120", "timeout_ms", MARGIN_MS));
	/* Any repeat waits a second, so this takes longer. */
	struct api_call *lasting =
		begin_after(wait_ms - MARGIN_MS, pack("{s:s}", "command", "sleep 1.3"));
	const char *handle = tool_text(api_finish(ending), false);
	assert_starts(handle, "Still running. Process ");
	assert_contains(handle, text("\"wait_ms\":%ld}", wait_ms));
	assert_starts(tool_text(api_finish(lasting), false), "Exit code 0.");
}

E2E(mcp_waits, until_sees_what_python_prints)
{
	server_start();
	assert_contains(tool("shell", "{s:s, s:s, s:i}", "command",
			     "python3 -c 'import time; print(\"ready\"); time.sleep(99)'", "until",
			     "^ready", "wait_ms", PATIENCE_MS / 2),
			"The pattern matched");
}

E2E(mcp_waits, silence_is_put_down_to_buffering)
{
	server_start();
	assert_contains(tool("shell", "{s:s, s:s, s:i}", "command",
			     "{ echo ready; sleep 99; } | sed s/x/y/", "until", "ready", "wait_ms",
			     100),
			"unless tty is set");
	const char *ended = tool("shell", "{s:s, s:s}", "command", "true", "until", "ready");
	require(strstr(ended, "tty") == NULL, "%s", ended);
}

E2E(mcp_waits, read_output_waits_for_background_children)
{
	server_start();
	const char *launched = tool("shell", "{s:s, s:s}", "name", "p", "command",
				    "(" GATE("go") "; echo late; exec >&- 2>&-; sleep 0.3) &");
	assert_starts(tool("read_output", "{s:s, s:i}", "process", "p", "wait_ms", 50),
		      "Exit code 0; something it started is still running.");
	shell("touch go");
	assert_text(follow_suggestion(launched, "To wait for it: "),
		    "Exit code 0. Process p.\nOutput, bytes 0-5 of 5:\nlate\n");
}

E2E(mcp_waits, send_input_points_to_what_came_between_calls)
{
	server_start();
	tool("shell", "{s:s, s:s, s:b, s:i}", "name", "p", "command",
	     "read a; " GATE("go") "; echo answer=$a; read b; echo last", "stdin", true, "wait_ms",
	     0);
	const char *first =
		tool("send_input", "{s:s, s:s, s:i}", "process", "p", "text", "a\n", "wait_ms", 0);
	require(strstr(first, "came before") == NULL, "%s", first);
	shell("touch go");
	tool("read_output", "{s:s, s:s}", "process", "p", "until", "answer");
	const char *second = tool("send_input", "{s:s, s:s, s:s}", "process", "p", "text", "b\n",
				  "until", "last");
	assert_text(after_line(second, "Output"), "last\n");
	assert_text(after_line(follow_suggestion(second, "For what came before: "), "Output"),
		    "answer=a\n");
}
