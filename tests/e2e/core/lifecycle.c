/* Starting and stopping the server. */
#include "base/state_dir.h"
#include "tests/support/cli.h"
#include "tests/support/janitor.h"
#include "tests/support/journal.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

E2E(lifecycle, sigterm_leaves_processes_running)
{
	server_start();
	box_create();
	box_start("p", "echo before; " GATE("go") "; echo after");
	server_stop();
	box_open_gate("go");
	server_start_again();
	assert_text(text_of(box_wait("p"), "stdout"), "before\nafter\n");
}

E2E(lifecycle, shutdown_stops_sandboxes_and_keeps_their_files)
{
	server_start();
	box_create();
	box_start("p", "echo kept > file; echo ready; sleep 999");
	box_wait_output("p", "ready");
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	assert_number(signal_processes_of(fixture.root, 0), 0);

	server_start_again();
	struct reply *process = box_wait("p");
	assert_text(text_of(process, "state"), "lost");
	assert_text(text_of(process, "reason"), "sandbox_stopped");
	assert_text(text_of(process, "stdout"), "ready\n");
	assert_text(box_output("cat file"), "kept\n");
}

E2E(lifecycle, the_token_is_private_lasting_and_needed)
{
	server_start();
	const char *token = server.token;
	struct stat status;
	require(stat(state_path(STATE_TOKEN), &status) == 0);
	assert_number(status.st_mode & 0777, 0600);
	assert_error(api("GET", "/v1/sandboxes", .no_token = true), 401, "unauthorized", "token");
	assert_status(api("GET", "/healthz", .no_token = true), 200);

	server_crash_and_restart();
	assert_text(server.token, token);
	server_stop();
	unlink(state_path(STATE_TOKEN));
	server_start_again();
	const char *old = text("Authorization: Bearer %s", token);
	assert_status(api("GET", "/v1/sandboxes", .no_token = true, .headers = LIST(old)), 401);
	assert_status(api_get("/v1/sandboxes"), 200);
	require(strstr(server_log(), token) == NULL && strstr(server_log(), server.token) == NULL);
}

E2E(lifecycle, one_server_per_state_directory)
{
	server_start();
	box_create();
	assert_contains(assert_exit(program_run(binary_path("sandbard")), 4)->err, fixture.state);
	const char *url = server.url;
	server_discover();
	assert_text(server.url, url);
	require(access(state_path(STATE_SOCKET), F_OK) == 0);
	assert_text(box_output("echo unharmed"), "unharmed\n");
}

E2E(lifecycle, a_taken_port_is_named)
{
	server_start();
	const char *address = text("127.0.0.1:%d", server.port);
	struct program *second =
		program_run(binary_path("sandbard"), "--state", "other", "--listen", address);
	assert_contains(assert_exit(second, 3)->err, text("%d", server.port));
}

E2E(lifecycle, a_bad_flag_is_named)
{
	static const char *const cases[][2] = {
		{"--sync", "sometimes"},
		{"--log-bytes", "12Q"},
		{"--log-age", "soon"},
		{"--listen", "nonsense"},
		{"--max-processes", "-1"},
		{"--no-such-flag", "1"},
		{"--log-bytes", "99999999999999999999G"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct program *refused =
			program_run(binary_path("sandbard"), cases[i][0], cases[i][1]);
		assert_contains(assert_exit(refused, 2)->err, cases[i][0]);
	}
}

E2E(lifecycle, no_auth_is_for_loopback_only)
{
	struct program *refused =
		program_run(binary_path("sandbard"), "--no-auth", "--listen", "0.0.0.0:0");
	assert_contains(assert_exit(refused, 2)->err, "--no-auth");
	server_start("--no-auth");
	assert_status(api("GET", "/v1/sandboxes", .no_token = true), 200);
}

E2E(lifecycle, a_newer_database_is_refused_untouched)
{
	server_start();
	server_stop();
	journal_query("PRAGMA user_version = 9999");
	struct buf *before = file_content(state_path("sandbar.db"));
	assert_contains(assert_exit(program_run(binary_path("sandbard")), 1)->err, "newer");
	assert_bytes(file_content(state_path("sandbar.db")), before->data, before->length);
	assert_number(journal_size(), before->length);
}

E2E(lifecycle, each_line_of_the_log_is_json)
{
	server_start("--log-level", "debug");
	box_create();
	box_run("true");
	api_get("/v1/sandboxes/%%22%%0A%%FF");
	server_stop();
	const char *line = server_log();
	require(*line != '\0');
	for (size_t length; *line != '\0'; line += length + 1) {
		length = strcspn(line, "\n");
		require(json_is_object(scratch_json(json_loadb(line, length, 0, NULL))), "%s",
			line);
	}
}

static void shut_down_and_start_again(void)
{
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	server_start_again();
}

E2E(lifecycle, shutdown_first_stores_what_the_guest_holds)
{
	server_start();
	box_create();
	box_start("ended", "echo ready; " GATE("go") "; head -c 30M /dev/zero; exit 7");
	box_start("running",
		  "echo ready; " GATE("go") "; head -c 30M /dev/zero; touch written; sleep 999");
	box_wait_output("ended", "ready");
	box_wait_output("running", "ready");
	box_start("watch", text("while [ -e /proc/%d ]; do sleep 0.02; done; touch ended",
				(int)int_of(api_get(PROCESS("ended")), "pid")));
	wait_until(json_is_integer(json_of(api_get(PROCESS("watch")), "pid")));
	server_kill();
	box_open_gate("go");
	wait_until(access(box_path("workspace/ended"), F_OK) == 0 &&
		   access(box_path("workspace/written"), F_OK) == 0);
	server_start_again();
	shut_down_and_start_again();

	struct reply *ended = api_get(PROCESS("ended"));
	assert_number(int_of(ended, "exit_code"), 7);
	assert_number(int_of(ended, "output_bytes"), strlen("ready\n") + 30 * MIB);
	struct reply *running = api_get(PROCESS("running"));
	assert_text(text_of(running, "state"), "lost");
	assert_text(text_of(running, "reason"), "sandbox_stopped");
	require(json_is_null(json_of(running, "exit_code")));
	assert_number(int_of(running, "output_bytes"), strlen("ready\n") + 30 * MIB);
	require(!bool_of(ended, "output_cut_short") && !bool_of(running, "output_cut_short"));
}

E2E(lifecycle, shutdown_gives_up_on_a_frozen_guest_and_says_what_may_be_missing)
{
	server_start();
	box_create();
	box_start("launcher", "sleep 999 &");
	box_wait("launcher");
	box_start("p", "echo ready; sleep 999");
	box_wait_output("p", "ready");
	require(kill(box_guest_pid(), SIGSTOP) == 0);
	shut_down_and_start_again();
	struct reply *process = api_get(PROCESS("p"));
	assert_text(text_of(process, "reason"), "sandbox_stopped");
	require(bool_of(process, "output_cut_short"));
	struct reply *launcher = api_get(PROCESS("launcher"));
	assert_number(int_of(launcher, "exit_code"), 0);
	require(bool_of(launcher, "output_cut_short"));
	assert_contains(sandbar_ok("logs", "box", "launcher")->err, "may be missing");
}
