/* The npm package's sandbar-mcp. */
#include "tests/e2e/mcp/harness.h"
#include "tests/e2e/mcp/proxy.h"

#define COMMAND "clients/typescript/dist/node/mcp.js"

static struct harness *start_behind_proxy(void)
{
	server_start();
	box_create();
	harness_use_port(proxy_start());
	return harness_start_with(LIST("node", source_path(COMMAND), "--sandbox", "box"));
}

static int begin_gated_command(struct harness *harness)
{
	json_t *request = tool_request("shell", pack("{s:s, s:s}", "name", "p", "command",
						     "echo run >>runs; " GATE("go") "; cat runs"));
	int id = harness_send(harness, with_meta(request, pack("{s:s}", "progressToken", "t")));
	wait_until(*file_text(box_path("workspace/runs")) != '\0');
	return id;
}

static void assert_runs_once(struct harness *harness, int id)
{
	box_open_gate("go");
	assert_text(after_line(call_result(harness, id), "Output"), "run\n");
	harness_end(harness);
}

E2E(sdk_mcp, serves_the_official_client_in_every_revision)
{
	server_start();
	const char *wrapper = text("#!/bin/sh\nexec node '%s'\n", source_path(COMMAND));
	file_create("relay", wrapper, strlen(wrapper));
	assert_exit(program_run("chmod", "+x", "relay"), 0);
	struct program *client = program_run("node", source_path("tests/clients/mcp_sdk.mjs"), "v2",
					     "stdio", "./relay");
	assert_text(assert_exit(client, 0)->out,
		    "2024-11-05 2025-03-26 2025-06-18 2025-11-25 2026-07-28 2026-07-28\n");
}

E2E(sdk_mcp, makes_a_change_once_when_replies_are_lost)
{
	struct harness *harness = start_behind_proxy();
	call(harness, "write_file", "{s:s, s:s}", "path", "file", "content", "end");
	proxy_cut(true, 0, 2);
	call(harness, "edit_file", "{s:s, s:s, s:s}", "path", "file", "old_string", "end",
	     "new_string", "+end");
	assert_number(proxy_cuts_left(), 0);
	assert_text(run_in(harness, "cat file"), "+end");
	harness_end(harness);
}

E2E(sdk_mcp, replaces_a_silent_connection)
{
	struct harness *harness = start_behind_proxy();
	proxy_mute();
	int id = begin_gated_command(harness);
	proxy_recover();
	assert_runs_once(harness, id);
	cr_assert_geq(proxy_longest_waited_ms(), 5000);
}

E2E(sdk_mcp, reports_progress_while_the_server_is_killed)
{
	struct harness *harness = start_behind_proxy();
	run_in(harness, "echo");
	int id = begin_gated_command(harness);
	server_kill();
	wait_until(
		harness_find(harness, "params.message", pack("s", "Reconnecting to the server")));
	server_start_again();
	assert_runs_once(harness, id);
}

E2E(sdk_mcp, outlives_bad_lines_and_a_server_that_stays_away)
{
	setenv("SANDBAR_RECONNECT", "0", 1);
	struct harness *harness = start_behind_proxy();
	harness_write(harness, "{\nnull\n[null]\n[]\n{\"id\":\"x\",\"method\":7}\n");
	wait_until(harness_find(harness, "error.code", pack("i", -32700)) &&
		   harness_find(harness, "id", pack("s", "x")));
	int id = begin_gated_command(harness);
	server_kill();
	assert_contains(tool_text(harness_await(harness, id), true), "list_processes");
	server_start_again();
	assert_text(run_in(harness, "cat runs"), "run\n");
	harness_end(harness);
}
