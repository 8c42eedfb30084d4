/* checkpoint and rollback, and the tools on a sandbox that is suspended or has expired. */
#include "tests/e2e/mcp/client.h"
#include "tests/support/cli.h"

#define DEFAULT "/v1/sandboxes/default"
#define output_of(command) after_line(shell(command), "Output")

E2E(mcp_lifecycle, rollback_restores_files_and_shell_state)
{
	server_start();
	assert_contains(tool_error("rollback", "{}"), "has none yet");
	shell("mkdir d; cd d; echo one >f; V=one");
	const char *first = tool("checkpoint", "{s:s}", "name", "first");
	shell("echo two >f; V=two");
	tool("checkpoint", "{}");
	shell("echo three >f; V=three; cd /");
	start_named("server", "sleep 600");

	const char *wrong = tool_error("rollback", "{s:s}", "name", "frist");
	assert_contains(wrong, "no checkpoint named frist");
	assert_contains(wrong, "\nfirst: saved 2");
	assert_contains(tool_error("checkpoint", "{s:s}", "name", "first"), "nothing was saved");
	assert_text(output_of("cat /workspace/d/f"), "three\n");

	assert_contains(tool("rollback", "{}"), "\nserver: $ sleep 600\n");
	assert_text(output_of("cat f; echo $V"), "two\ntwo\n");
	assert_starts(tool("read_output", "{s:s}", "process", "server"), "Lost");
	assert_contains(follow_suggestion(first, "To go back to it: "), "No process was running");
	assert_text(output_of("cat f; echo $V"), "one\none\n");
}

E2E(mcp_lifecycle, each_sandbox_has_its_own_names)
{
	server_start();
	const char *name = text_repeat("n", 40);
	const char *const sandboxes[] = {"default", text_repeat("s", 63)};
	for (size_t i = 0; i < COUNT(sandboxes); i++) {
		tool("create_sandbox", "{s:s}", "sandbox", sandboxes[i]);
		sandbox_run(sandboxes[i], text("echo %zu >f", i));
		tool("checkpoint", "{s:s, s:s}", "sandbox", sandboxes[i], "name", name);
		sandbox_run(sandboxes[i], "rm f");
	}
	for (size_t i = 0; i < COUNT(sandboxes); i++) {
		tool("rollback", "{s:s, s:s}", "sandbox", sandboxes[i], "name", name);
		assert_text(text_of(sandbox_run(sandboxes[i], "cat f"), "stdout"),
			    text("%zu\n", i));
	}
	tool("delete_sandbox", "{s:s}", "sandbox", "default");
	assert_contains(tool_error("rollback", "{s:s}", "name", name), "has none yet");

	assert_status(api_post(DEFAULT "/snapshots", "{s:s}", "id", "by-rest"), 201);
	assert_contains(tool_error("rollback", "{}"), "\nby-rest: saved");
	assert_contains(tool("rollback", "{s:s}", "name", "by-rest"), "checkpoint by-rest");
}

E2E(mcp_lifecycle, a_token_for_one_sandbox_can_go_back)
{
	server_start();
	shell("echo one >f");
	server.token =
		text_of(api_post("/v1/tokens", "{s:s, s:s}", "role", "user", "sandbox", "default"),
			"token");
	tool("checkpoint", "{}");
	shell("rm f");
	tool("rollback", "{}");
	assert_text(output_of("cat f"), "one\n");
}

E2E(mcp_lifecycle, a_repeat_changes_nothing_more)
{
	server_start();
	const char *named = keyed_tool("a", "checkpoint", "{s:s}", "name", "x");
	const char *unnamed = keyed_tool("b", "checkpoint", "{}");
	start_named("p", "sleep 600");
	const char *back = keyed_tool("c", "rollback", "{}");
	assert_contains(back, "p: $ sleep 600");
	shell("echo later >f");
	tool("checkpoint", "{}");
	server_crash_and_restart();

	assert_text(keyed_tool("a", "checkpoint", "{s:s}", "name", "x"), named);
	assert_text(keyed_tool("b", "checkpoint", "{}"), unnamed);
	assert_text(keyed_tool("c", "rollback", "{}"), back);
	assert_text(output_of("cat f"), "later\n");
	assert_number(json_array_size(json_of(api_get("/v1/snapshots"), "items")), 3);
}

/* Each with arguments that would work on a running sandbox. */
static json_t *calls_that_need_the_sandbox(void)
{
	return scratch_json(json_loads(
		"{\"shell\": {\"command\": \"true\"},"
		" \"write_file\": {\"path\": \"f\", \"content\": \"a\"},"
		" \"edit_file\": {\"path\": \"f\", \"old_string\": \"a\", \"new_string\": \"b\"},"
		" \"read_file\": {\"path\": \"f\"}, \"list_dir\": {},"
		" \"glob\": {\"pattern\": \"*\"}, \"grep\": {\"pattern\": \"b\"}}",
		0, NULL));
}

static void suspend(const char *mode)
{
	struct reply *sandbox =
		assert_status(api_post(DEFAULT "/suspend", "{s:s}", "mode", mode), 200);
	assert_text(text_of(sandbox, "state"), "suspended");
}

#define assert_state(state) assert_text(text_of(api_get(DEFAULT), "state"), state)

E2E(mcp_lifecycle, tools_wake_a_sandbox_when_they_need_it)
{
	server_start();
	shell("true");
	const char *name;
	json_t *args;
	json_t *calls = calls_that_need_the_sandbox();
	json_object_foreach (calls, name, args) {
		suspend("disk");
		tool(name, "O", args);
		assert_state("running");
	}

	tool("shell", "{s:s, s:s, s:b, s:s}", "name", "p", "command", "echo ready; cat", "tty",
	     true, "until", "ready");
	suspend("freeze");
	tool("list_processes", "{}");
	assert_contains(tool("read_output", "{s:s}", "process", "p"), "ready");
	assert_contains(tool("screen", "{s:s}", "process", "p"), "ready");
	assert_state("suspended");
	/* A wait on a process that cannot run would never end. */
	const char *const waiting[] = {"read_output", "screen", "send_input"};
	for (size_t i = 0; i < COUNT(waiting); i++) {
		json_t *wait = pack("{s:s, s:i, s:s*}", "process", "p", "wait_ms", 1, "text",
				    i == 2 ? "x" : NULL);
		tool(waiting[i], "O", wait);
		assert_state("running");
		suspend("freeze");
	}
	tool("read_output", "{s:s, s:s}", "process", "p", "until", "ready");
	assert_state("running");
	suspend("freeze");
	assert_contains(tool("kill", "{s:s}", "process", "p"), "TERM");
}

E2E(mcp_lifecycle, an_expired_sandbox_says_how_to_go_on)
{
	server_start();
	tool("shell", "{s:s, s:s}", "name", "p", "command", "echo kept");
	tool("checkpoint", "{}");
	assert_status(api("PATCH", DEFAULT, .json = pack("{s:i}", "ttl_s", 1)), 200);
	wait_until(strcmp(text_of(api_get(DEFAULT), "state"), "expired") == 0);

	json_t *calls = calls_that_need_the_sandbox();
	json_object_set_new(calls, "checkpoint", json_object());
	json_object_set_new(calls, "rollback", json_object());
	const char *name;
	json_t *args;
	json_object_foreach (calls, name, args) {
		const char *refusal = tool_error(name, "O", args);
		assert_contains(refusal, "expired");
		assert_contains(refusal, "delete_sandbox");
	}
	assert_contains(tool_error("create_sandbox", "{s:s}", "sandbox", "default"), "expired");
	json_t *inside = tool_request("list_dir", pack("{}"));
	assert_contains(tool_text(api("POST", DEFAULT "/mcp", .json = inside), true),
			"sandbar rm default");
	assert_contains(tool("read_output", "{s:s}", "process", "p"), "kept");
	tool("delete_sandbox", "{s:s}", "sandbox", "default");
	assert_text(output_of("echo new"), "new\n");
}

E2E(mcp_lifecycle, says_that_a_mount_is_not_covered)
{
	server_start();
	assert_exit(program_run("mkdir", "shared"), 0);
	sandbar_ok("create", "default", "--mount", "shared:/data:rw");
	assert_contains(tool("checkpoint", "{}"),
			"/data is mounted from outside, so it is NOT saved");
	assert_contains(tool("rollback", "{}"),
			"/data is mounted from outside, so it was NOT rolled");
	assert_contains(sandbar_ok("fork", "default")->err,
			"/data is a mount, so the fork shares it");
	sandbar_ok("snapshot", "take", "default", "saved");
	struct program *copy = sandbar_ok("create", "--from-snapshot", "saved", "--mount",
					  "shared:/data:ro", "--json");
	const json_t *mounts = json_object_get(printed_json(copy), "mounts");
	require(json_array_size(mounts) == 1 &&
		json_get_bool(json_array_get(mounts, 0), "read_only"));
}
