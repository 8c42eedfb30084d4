/* `sandbar mcp` finishes a call, once, whatever becomes of the server or the connection. */
#include "base/state_dir.h"
#include "tests/e2e/mcp/harness.h"
#include "tests/e2e/mcp/proxy.h"

#include <signal.h>
#include <unistd.h>

#define LOGGING_READER "echo old; while read -r line; do echo $line | tee -a inputs; done"

static bool holds(const char *name, const char *content)
{
	return strcmp(file_text(box_path(text("workspace/%s", name))), content) == 0;
}

static struct harness *start_behind_proxy(void)
{
	server_start();
	box_create();
	harness_use_port(proxy_start());
	return harness_start("--sandbox", "box");
}

static void start_reader(struct harness *harness)
{
	call(harness, "shell", "{s:s, s:s, s:b, s:s}", "name", "reader", "command", LOGGING_READER,
	     "stdin", true, "until", "old");
	call(harness, "write_file", "{s:s, s:s}", "path", "edited", "content", "end");
}

static int begin_edit(struct harness *harness)
{
	return call_begin(harness, "edit_file", "{s:s, s:s, s:s}", "path", "edited", "old_string",
			  "end", "new_string", "+end");
}

/* Each change is made, and its reply lost, before `disturb`. */
static void finish_three_changes(void (*disturb)(void))
{
	struct harness *harness = start_behind_proxy();
	start_reader(harness);
	proxy_mute();
	int command =
		call_begin(harness, "shell", "{s:s, s:s}", "name", "p", "command",
			   "echo run >>runs; echo before; " GATE("go") "; echo after; exit 3");
	int input = call_begin(harness, "send_input", "{s:s, s:s, s:s}", "process", "reader",
			       "text", "new\n", "until", "new");
	int edit = begin_edit(harness);
	wait_until(holds("runs", "run\n") && holds("edited", "+end"));
	box_wait_output("reader", "new");
	proxy_recover();
	disturb();
	box_open_gate("go");

	assert_text(call_result(harness, command),
		    "Exit code 3. Process p.\nOutput, bytes 0-13 of 13:\nbefore\nafter\n");
	assert_contains(call_result(harness, input), "Output, bytes 4-8 of 8:\nnew\n");
	assert_text(call_result(harness, edit),
		    "Edited /workspace/edited: 1 replacement, at line 1.");
	call(harness, "send_input", "{s:s, s:b, s:i}", "process", "reader", "close", true,
	     "wait_ms", PATIENCE_MS);
	require(holds("runs", "run\n") && holds("inputs", "new\n") && holds("edited", "+end"));
	harness_end(harness);
	assert_number(json_array_size(harness->received), harness->last_id);
}

E2E(mcp_recovery, server_is_killed_mid_call)
{
	finish_three_changes(server_crash_and_restart);
}

static void restart_gently(void)
{
	server_stop();
	server_start_again();
}

E2E(mcp_recovery, server_is_upgraded_mid_call)
{
	finish_three_changes(restart_gently);
}

static void leave_silent(void)
{
}

E2E(mcp_recovery, connection_goes_silent_mid_call)
{
	finish_three_changes(leave_silent);
	cr_assert_geq(proxy_longest_waited_ms(), 5000);
}

E2E(mcp_recovery, local_server_is_killed_at_any_moment)
{
	assert_exit(program_run(binary_path("sandbar"), "create", "box"), 0);
	struct harness *harness = harness_start("--sandbox", "box");
	start_reader(harness);
	struct random random = {7};
	const size_t rounds = 12;
	for (size_t round = 0; round < rounds; round++) {
		pid_t pid = (pid_t)strtol(file_text(state_path(STATE_LOCK)), NULL, 10);
		int command = call_begin(harness, "shell", "{s:s}", "command",
					 "printf x >>runs; cat runs");
		int input = call_begin(harness, "send_input", "{s:s, s:s, s:s}", "process",
				       "reader", "text", "i\n", "until", "i");
		int edit = begin_edit(harness);
		usleep((useconds_t)random_below(&random, 8000));
		require(pid > 1 && kill(pid, SIGKILL) == 0);
		assert_text(after_line(call_result(harness, command), "Output"),
			    text_repeat("x", round + 1));
		assert_text(after_line(call_result(harness, input), "Output"), "i\n");
		assert_contains(call_result(harness, edit), "1 replacement");
		assert_text(run_in(harness, "cat edited"),
			    text("%send", text_repeat("+", round + 1)));
	}
	wait_until(strcmp(run_in(harness, "cat inputs"), text_repeat("i\n", rounds)) == 0);
	harness_end(harness);
	assert_exit(program_run(binary_path("sandbar"), "down"), 0);
}

E2E(mcp_recovery, progress_goes_on_and_rises_while_the_server_is_away)
{
	struct harness *harness = start_behind_proxy();
	json_t *request = tool_request("shell", pack("{s:s}", "command", GATE("go")));
	int id = harness_send(harness, with_meta(request, pack("{s:s}", "progressToken", "t")));
	wait_until(harness_find(harness, "params.progress", pack("i", 1)) != NULL);
	server_kill();
	wait_until(
		harness_find(harness, "params.message", pack("s", "Reconnecting to the server")));
	server_start_again();
	wait_until(harness_find(harness, "params.progress", pack("i", 3)) != NULL);
	box_open_gate("go");
	assert_starts(call_result(harness, id), "Exit code 0.");
	harness_end(harness);
	struct reply all = {.json = harness->received};
	for (size_t i = 0; i + 1 < json_array_size(all.json); i++)
		assert_number(int_of(&all, text("%zu.params.progress", i)), i + 1);
}

E2E(mcp_recovery, server_that_stays_away_fails_the_call_and_not_the_relay)
{
	setenv("SANDBAR_RECONNECT", "0", 1);
	struct harness *harness = start_behind_proxy();
	int id = call_begin(harness, "shell", "{s:s, s:s}", "name", "p", "command",
			    "echo run >>runs; " GATE("go"));
	wait_until(holds("runs", "run\n"));
	server_kill();
	const char *error = tool_text(harness_await(harness, id), true);
	assert_starts(error, "Error: the Sandbar server cannot be reached");
	assert_contains(error, "list_processes");
	assert_number(int_of(harness_ask(harness, rpc_request("tools/list", NULL)), "error.code"),
		      -32603);
	require(json_of(harness_ask(harness, rpc_request("ping", NULL)), "result") != NULL);

	server_start_again();
	assert_contains(call(harness, "list_processes", "{}"), "p: Still running.");
	harness_end(harness);

	setenv("SANDBAR_TOKEN", "wrong", 1);
	harness = harness_start();
	assert_contains(call_error(harness, "list_processes", "{}"), "SANDBAR_TOKEN");
	harness_end(harness);
}

E2E(mcp_recovery, command_is_not_run_again_in_a_new_sandbox)
{
	struct harness *harness = start_behind_proxy();
	int id = call_begin(harness, "shell", "{s:s}", "command", "echo run >>runs; sleep 99");
	wait_until(holds("runs", "run\n"));
	kill(harness->relay->pid, SIGSTOP);
	server_crash_and_restart();
	assert_status(api_delete(BOX), 204);
	kill(harness->relay->pid, SIGCONT);
	assert_contains(tool_text(harness_await(harness, id), true), "is gone");
	assert_text(run_in(harness, "ls"), "");
	harness_end(harness);
}

/* Any of these waits would outlast the test's patience. */
E2E(mcp_recovery, repeat_waits_only_the_time_that_was_left)
{
	server_start();
	json_t *request = tool_request(
		"shell", pack("{s:s, s:i}", "command", "sleep 999", "wait_ms", 10 * PATIENCE_MS));
	struct reply *late =
		api("POST", "/mcp", .json = request,
		    .headers = LIST("Idempotency-Key: a", "Sandbar-Waited-Ms: 90000000"));
	assert_starts(tool_text(late, false), "Still running.");

	/* By then the server has forgotten whether the write was made. */
	request = tool_request("write_file", pack("{s:s, s:s}", "path", "f", "content", ""));
	late = api("POST", "/mcp", .json = request,
		   .headers = LIST("Idempotency-Key: b", "Sandbar-Waited-Ms: 90000000"));
	assert_contains(tool_text(late, true), "more than a day");
	assert_contains(shell("ls"), "No output.");
	assert_error(api("POST", "/mcp", .json = request, .headers = LIST("Sandbar-Waited-Ms: -1")),
		     400, "invalid_request", "Sandbar-Waited-Ms");
}
