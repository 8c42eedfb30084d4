/* The shell tool's sessions, and what must not break them. */
#include "tests/e2e/mcp/harness.h"
#include "tests/support/journal.h"

#define output_of(command) after_line(shell(command), "utput")

E2E(mcp_sessions, each_relay_has_its_own_unless_told)
{
	server_start();
	struct harness *one = harness_start();
	struct harness *other = harness_start();
	struct harness *named = harness_start("--session", "work");
	run_in(one, "cd /tmp; a=one; f() { echo \"f $1\"; }");
	run_in(named, "a=named");
	assert_text(run_in(one, "f $a $PWD; pwd"), "f one\n/tmp\n");
	assert_text(run_in(other, "echo $a $PWD"), "/workspace\n");
	assert_contains(call(other, "shell", "{s:s, s:s}", "command", "echo $a", "session", "work"),
			"\nnamed\n");
	assert_contains(call(other, "list_processes", "{}"), " in session work, ");
	harness_end(one);
	harness_end(other);
	harness_end(named);

	named = harness_start("--session", "work");
	assert_text(run_in(named, "echo $a"), "named\n");
	harness_end(named);
}

E2E(mcp_sessions, those_of_past_relays_expire)
{
	server_start();
	struct harness *past = harness_start();
	struct harness *returning = harness_start();
	struct harness *named = harness_start("--session", "mcp-work");
	struct harness *later = harness_start();
	run_in(past, "echo");
	run_in(returning, "a=kept; echo");
	run_in(named, "a=named; echo");
	harness_end(past);
	wait_until(journal_query("SELECT count(*) FROM processes WHERE active") == 0);
	journal_query("UPDATE sessions SET updated_at = updated_at - 15 * 24 * 3600 * 1000");
	run_in(returning, "echo");
	wait_until(journal_query("SELECT count(*) FROM processes WHERE active") == 0);
	run_in(later, "echo");
	assert_number(json_array_size(json_of(api_get("/v1/sandboxes/default/sessions"), "items")),
		      3);
	assert_text(run_in(returning, "echo $a"), "kept\n");
	assert_text(run_in(named, "echo $a"), "named\n");
	harness_end(returning);
	harness_end(named);
	harness_end(later);
}

E2E(mcp_sessions, http_clients_share_one_unless_they_name_another)
{
	server_start();
	shell("a=shared; export PAGER=mine");
	assert_text(output_of("printenv PAGER GIT_PAGER"), "mine\ncat\n");
	json_t *request = tool_request("shell", pack("{s:s}", "command", "echo \"<$a>\""));
#define with_header(header) api("POST", "/mcp", .json = request, .headers = LIST(header))
	assert_contains(tool_text(with_header("Mcp-Session-Id: any"), false), "<shared>");
	assert_contains(tool_text(with_header("Sandbar-Session: mine"), false), "<>");
	assert_error(with_header("Sandbar-Session: a b"), 400, "invalid_request",
		     "Sandbar-Session");
}

E2E(mcp_sessions, says_what_state_was_set_aside)
{
	server_start();
	shell("mkdir gone; cd gone");
	tool("shell", "{s:s, s:s}", "command", "rmdir gone", "session", "other");
	const char *result = shell("pwd");
	assert_starts(after_line(result, "Exit code 0."), "Session warning: ");
	assert_contains(result, "/workspace/gone");
	require(strstr(shell("pwd"), "warning") == NULL);
}

E2E(mcp_sessions, no_command_hangs_or_ends_the_session)
{
	server_start();
	shell("kept=yes");
	const struct {
		const char *command, *status;
	} cases[] = {
		{"cat <<END\nx\nEND", "Exit code 0."},
		{"cat <<END\nx", "Exit code 0."},
		{"echo 'open", "Exit code 2."},
		{"exit 7", "Exit code 7."},
		{"set -e; false", "Exit code 1."},
		{"exec true", "Exit code 0."},
		{"kill -9 $$", "Exit code 137"},
		{"cat", "Exit code 0."},
		{"sleep 99 & echo hi", "Exit code 0; something it started is still running."},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		assert_starts(shell(cases[i].command), cases[i].status);
		assert_text(output_of("false; echo $kept"), "yes\n");
	}
}

#define shell_in(cwd, command) tool("shell", "{s:s, s:s}", "command", command, "cwd", cwd)

E2E(mcp_sessions, says_when_the_directory_changes)
{
	server_start();
	assert_text(after_line(shell("mkdir src; cd src"), "Exit code 0."),
		    "The directory is now /workspace/src.\nNo output.\n");
	assert_text(after_line(shell("cd ..; cd src"), "Exit code 0."), "No output.\n");
	assert_text(after_line(shell_in("/tmp", "cd /usr"), "Exit code 0."), "No output.\n");
	assert_text(output_of("pwd"), "/workspace/src\n");
}

E2E(mcp_sessions, relative_cwd_starts_at_the_sessions_directory)
{
	server_start();
	assert_text(after_line(shell_in(".", "mkdir -p src/sub; pwd"), "Output"), "/workspace\n");
	shell("cd src");
	assert_text(after_line(shell_in("sub", "pwd"), "Output"), "/workspace/src/sub\n");
	assert_contains(shell_in("nowhere", "pwd"), "/workspace/src/nowhere");

	json_t *request = tool_request("shell", pack("{s:s, s:s}", "command", "pwd", "cwd", "sub"));
	for (int attempt = 0; attempt < 2; attempt++) {
		struct reply *reply =
			api("POST", "/mcp", .json = request, .headers = LIST("Idempotency-Key: k"));
		assert_text(after_line(tool_text(reply, false), "Output"), "/workspace/src/sub\n");
		shell("cd /tmp");
	}
}

E2E(mcp_sessions, says_that_a_killed_command_kept_nothing)
{
	server_start();
	assert_contains(
		tool("shell", "{s:s, s:i}", "command", "cd /tmp; a=1; sleep 99", "timeout_ms", 200),
		"was not kept");
	assert_contains(shell("cd /tmp; a=2; kill -9 $$"), "was not kept");
	assert_text(output_of("echo $PWD $a"), "/workspace\n");
	require(strstr(shell("a=3; exit 137"), "not kept") == NULL);
}

E2E(mcp_sessions, carries_the_options_that_the_description_names)
{
	server_start();
	assert_contains(api("POST", "/mcp", .json = rpc_request("tools/list", NULL))->text,
			"such as -u and pipefail, but not -e or -x");
	shell("set -euxo pipefail");
	assert_text(output_of("for o in errexit nounset xtrace pipefail; do [[ -o $o ]] && echo "
			      "$o; done"),
		    "nounset\npipefail\n");
}

E2E(mcp_sessions, a_default_that_was_unset_stays_so)
{
	server_start();
	shell("unset NO_COLOR PAGER");
	assert_text(output_of("echo ${NO_COLOR-none} ${PAGER-none} $GIT_PAGER"), "none none cat\n");
}
