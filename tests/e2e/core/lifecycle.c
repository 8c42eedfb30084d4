/* Starting and stopping the server. */
#include "base/state_dir.h"
#include "tests/support/e2e.h"
#include "tests/support/janitor.h"
#include "tests/support/journal.h"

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
