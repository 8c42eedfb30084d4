/* Finding, starting and stopping a server. */
#include "tests/support/cli.h"
#include "tests/support/janitor.h"

#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

static void wait_until_nothing_runs(void)
{
	wait_until(signal_processes_of(fixture.root, 0) == 0);
}

/* A copy of the command, with shell text beside it as sandbard, unless that is NULL. */
static const char *command_beside(const char *server_script)
{
	assert_exit(program_run("cp", binary_path("sandbar"), "."), 0);
	if (server_script != NULL) {
		const char *content = text("#!/bin/sh\n%s\n", server_script);
		file_create("sandbard", content, strlen(content));
		require(chmod("sandbard", 0755) == 0);
	}
	return "./sandbar";
}

E2E(cli_server, racing_commands_share_one_new_server_until_down)
{
	assert_contains(sandbar_ok("down")->out, "No server");
	cr_assert_neq(access(fixture.state, F_OK), 0);
	struct program *racers[4];
	for (size_t i = 0; i < COUNT(racers); i++)
		racers[i] = program_start(.argv = SANDBAR("create", text("box%zu", i)));
	for (size_t i = 0; i < COUNT(racers); i++)
		assert_exit(program_wait(racers[i]), 0);
	assert_number(json_array_size(printed_json(sandbar_ok("ls", "--json"))), COUNT(racers));
	sandbar_ok("exec", "box0", "-c", "echo kept > file");

	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box0", "-c", "echo ready; sleep 600"));
	wait_for_output(exec, "ready");
	cr_assert(json_get_bool(printed_json(sandbar_ok("down", "--json")), "stopped"));
	assert_contains(assert_exit(program_wait(exec), 255)->err, "sandbox_stopped");
	wait_until_nothing_runs();

	assert_text(sandbar_ok("exec", "box0", "--", "cat", "file")->out, "kept\n");
	sandbar_ok("down");
}

E2E(cli_server, down_stops_the_sandboxes_of_a_dead_server)
{
	server_start();
	box_create();
	box_start("p", "sleep 600");
	server_kill();
	cr_assert_gt(signal_processes_of(fixture.root, 0), 0);
	sandbar_ok("down");
	wait_until_nothing_runs();
}

static const char *flags_of_the_local_server(void)
{
	sandbar_ok("ls");
	long pid = strtol(file_text(text("%s/lock", fixture.state)), NULL, 10);
	const char *line = program_run("ps", "-ww", "-o", "args=", "-p", text("%ld", pid))->out;
	sandbar_ok("down");
	const char *state = strstr(line, fixture.state);
	require(state != NULL, "%s", line);
	return state + strlen(fixture.state);
}

E2E(cli_server, a_new_server_keeps_no_less_than_the_last)
{
	server_start("--log-age", "90d", "--audit-bytes", "2G", "--log-bytes", "1G", "--sync",
		     "full", "--no-auth");
	server_kill();
	const char *token = text("%s/token", fixture.state);
	require(unlink(token) == 0 && mkdir(token, 0700) == 0);
	assert_exit(program_run(binary_path("sandbard")), 1);
	require(rmdir(token) == 0);
	for (int round = 0; round < 2; round++)
		assert_text(flags_of_the_local_server(),
			    " --log-age=7776000000ms --audit-bytes=2147483648 --sync=full\n");
	server_start();
	server_stop();
	assert_text(flags_of_the_local_server(), "\n");
}

/* The directory's time stands for that of the stop, so touching it holds the pause open. */
E2E(cli_server, a_waiting_command_leaves_a_stopped_server_to_its_owner_at_first)
{
	server_start();
	box_create();
	struct program *exec =
		program_start(.argv = SANDBAR("exec", "box", "-c",
					      "echo a; " GATE("go") "; echo b; " GATE("end")));
	wait_for_output(exec, "a");
	server_stop();
	for (int i = 0; i < 100; i++)
		assert_exit(program_run("touch", fixture.state), 0);
	server_start();
	box_open_gate("go");
	wait_for_output(exec, "b");
	cr_assert_neq(access(text("%s/server.log", fixture.state), F_OK), 0,
		      "the command started one");

	server_stop();
	require(utimes(fixture.state, (struct timeval[2]){0}) == 0);
	box_open_gate("end");
	assert_text(assert_exit(program_wait(exec), 0)->out, "a\nb\n");
	sandbar_ok("down");
}

E2E(cli_server, takes_a_free_port_if_the_default_is_taken)
{
	/* The stand-in reports the port as taken, so the real default is never tried. */
	const char *command = command_beside(
		text("case \"$*\" in *'--listen 127.0.0.1:0') exec %s \"$@\";; esac; exit 3",
		     binary_path("sandbard")));
	assert_contains(assert_exit(program_run(command, "ls"), 1)->err, "failed to start");
	struct program *ls =
		program_start(.argv = LIST(command, "ls"), .env = LIST("SANDBAR_LISTEN="));
	assert_exit(program_wait(ls), 0);
	sandbar_ok("down");
}

E2E(cli_server, says_why_a_server_does_not_start)
{
	struct program *missing = program_start(.argv = LIST(command_beside(NULL), "ls"),
						.env = LIST(text("PATH=%s", fixture.home)));
	assert_contains(assert_exit(program_wait(missing), 1)->err, "neither beside sandbar nor");

	const char *command = command_beside("echo the disk is on fire >&2; exit 1");
	assert_contains(assert_exit(program_run(command, "run", "--", "true"), 255)->err,
			"server.log ends: the disk is on fire");
	assert_contains(assert_exit(program_run(command, "doctor"), 1)->out, "the disk is on fire");
}

E2E(cli_server, doctor_says_whether_sandboxes_can_run)
{
	struct program *broken = program_start(.argv = SANDBAR("doctor"),
					       .env = LIST("SANDBAR_STATE=/dev/null/state"));
	assert_contains(assert_exit(program_wait(broken), 1)->out, "FAIL  state directory");

	server_start();
	assert_contains(sandbar_ok("doctor")->out, "ok    backend bubblewrap");
	cr_assert(json_get_bool(printed_json(sandbar_ok("doctor", "--json")), "ok"));
	server_stop();

	server_start("--guest", "/bin/false");
	assert_contains(assert_exit(sandbar("doctor"), 1)->out, "FAIL  backend bubblewrap");
	assert_exit(sandbar("run", "--", "true"), 255);
	assert_text(sandbar_ok("ls", "--json")->out, "[]\n");
}

E2E(cli_server, url_and_token_select_a_server)
{
	server_start();
	box_create();
	use_port(server.port);
	setenv("SANDBAR_STATE", "unused", 1);
	assert_text(sandbar_ok("exec", "box", "--", "echo", "hi")->out, "hi\n");
	assert_contains(assert_exit(sandbar("down"), 2)->err, "unset SANDBAR_URL");
	setenv("SANDBAR_URL", text("http://localhost:%d/", server.port), 1);
	setenv("http_proxy", text("127.0.0.1:%d", server.port), 1);
	assert_text(sandbar_ok("exec", "box", "--", "echo", "hi")->out, "hi\n");

	const char *const mistakes[][2] = {
		{"SANDBAR_TOKEN=wrong", "set SANDBAR_TOKEN"},
		{"SANDBAR_TOKEN=", "set SANDBAR_TOKEN"},
		{"SANDBAR_TOKEN=a\r\nX: y", "control character"},
		{text("SANDBAR_URL=https://127.0.0.1:%d", server.port), "does not speak TLS"},
		{text("SANDBAR_URL=127.0.0.1:%d", server.port), "http://HOST:PORT"},
		{text("SANDBAR_URL=%sx", server.url), "http://HOST:PORT"},
		{"SANDBAR_RECONNECT=long", "number of seconds"},
	};
	for (size_t i = 0; i < COUNT(mistakes); i++) {
		struct program *ls =
			program_start(.argv = SANDBAR("ls"), .env = LIST(mistakes[i][0]));
		assert_contains(assert_exit(program_wait(ls), 1)->err, mistakes[i][1]);
	}
	server_stop();
	use_port(server.port);
	assert_contains(assert_exit(sandbar("exec", "box", "--", "true"), 255)->err, "refused");
	cr_assert_neq(access("unused", F_OK), 0);
}
