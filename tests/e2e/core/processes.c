/* Starting, ending and listing processes. */
#include "tests/support/e2e.h"

/* Counts the sandbox's processes named "sleep". */
#define COUNT_SLEEPERS "cat /proc/[0-9]*/comm 2> /dev/null | grep -cx sleep; true"

static struct reply *run_with(json_t *request)
{
	json_object_set_new(request, "wait_ms", json_integer(PATIENCE_MS));
	return assert_status(api("POST", BOX "/processes", .json = request), 201);
}

E2E(processes, report_their_status_and_both_streams)
{
	server_start();
	box_create();
	struct reply *process = box_run("echo out; echo error >&2; exit 7");
	assert_text(text_of(process, "stdout"), "out\n");
	assert_text(text_of(process, "stderr"), "error\n");
	assert_text(text_of(process, "reason"), "exit");
	assert_number(int_of(process, "exit_code"), 7);
	assert_number(int_of(process, "exit_offset"), 10);
	assert_number(int_of(process, "stderr_bytes"), 6);
	require(json_is_null(json_of(process, "signal")) && !bool_of(process, "truncated"));

	process = box_run("kill -9 $$");
	assert_text(text_of(process, "reason"), "signal");
	assert_text(text_of(process, "signal"), "KILL");
	assert_number(int_of(process, "exit_code"), 137);
}

E2E(processes, odd_shell_text_gives_bashs_own_result)
{
	server_start();
	box_create();
	static const char *const commands[] = {
		"set -e; false; echo on",
		"exec true",
		"cat <<END\nbody\nEND",
		"cat <<END\nunclosed",
		"echo 'unclosed",
		"",
		"exit 256",
		"echo $#; cat; echo after",
		"yes | head -n 1; echo ${PIPESTATUS[0]}",
	};
	for (size_t i = 0; i < COUNT(commands); i++) {
		struct program *local = program_run("bash", "-c", commands[i]);
		struct reply *process = box_run(commands[i]);
		require(int_of(process, "exit_code") == local->exit_code, "%s", process->text);
		assert_text(text_of(process, "stdout"), local->out);
	}
}

E2E(processes, a_command_may_be_longer_than_one_argument)
{
	server_start();
	box_create();
	assert_text(box_output(text("x=%s; echo ${#x}; cat", text_repeat("a", 1000000))),
		    "1000000\n");
	assert_error(api_post(BOX "/processes", "{s:s}", "command", text_repeat("#", MIB + 1)), 413,
		     "too_large", "command");
}

E2E(processes, arguments_reach_the_program_as_they_are)
{
	server_start();
	box_create();
	struct reply *process = run_with(pack("{s:[s, s, s, s, s, s]}", "argv", "printf", "[%s]",
					      "", "a b", "$HOME;*", "'\n\""));
	assert_text(text_of(process, "stdout"), "[][a b][$HOME;*]['\n\"]");
}

E2E(processes, get_their_directory_and_environment)
{
	server_start();
	assert_status(api_post("/v1/sandboxes", "{s:s, s:{s:s, s:s}}", "id", "box", "env", "A",
			       "box", "B", "box"),
		      201);
	assert_text(box_output("mkdir sub; pwd"), "/workspace\n");
	struct reply *process = run_with(pack("{s:s, s:s, s:{s:s}}", "command", "echo $PWD $A $B",
					      "cwd", "sub", "env", "B", "own"));
	assert_text(text_of(process, "stdout"), "/workspace/sub box own\n");
}

E2E(processes, a_failed_start_explains_itself)
{
	server_start();
	box_create();
	box_output("touch plain");
	const struct {
		json_t *request;
		int exit_code;
		const char *mention;
	} cases[] = {
		{pack("{s:[s]}", "argv", "no-such-program"), 127, "no-such-program"},
		{pack("{s:[s]}", "argv", "./plain"), 126, "plain"},
		{pack("{s:[s], s:s}", "argv", "true", "cwd", "nowhere"), 126, "nowhere"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct reply *process = run_with(cases[i].request);
		assert_text(text_of(process, "reason"), "spawn_failed");
		assert_number(int_of(process, "exit_code"), cases[i].exit_code);
		assert_contains(text_of(process, "stderr"), cases[i].mention);
	}
}

E2E(processes, a_background_child_delays_nobody_and_its_output_is_kept)
{
	server_start();
	box_create();
	box_start("p", "(" GATE("go") "; echo later) & echo hi");
	struct reply *process = box_wait("p");
	assert_text(text_of(process, "stdout"), "hi\n");
	require(bool_of(process, "output_open") && bool_of(process, "active"));
	assert_text(api_get(PROCESS("p") "/output?follow=exit")->text, "hi\n");
	box_open_gate("go");
	assert_text(api_get(PROCESS("p") "/output?follow=close")->text, "hi\nlater\n");
	process = api_get(PROCESS("p"));
	assert_number(int_of(process, "exit_offset"), 3);
	require(!bool_of(process, "output_open"));
}

E2E(processes, a_launched_server_stays_listed_readable_and_killable)
{
	server_start();
	box_create();
	box_start("p", "setsid sh -c '" GATE("go") "; echo serving; exec sleep 999' &");
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
	server_crash_and_restart();
	box_open_gate("go");
	box_wait_output("p", "serving");
	assert_text(text_of(api_get(BOX "/processes?active=true"), "items.0.id"), "p");

	assert_number(
		int_of(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "TERM"), "signalled"),
		1);
	wait_until(json_of(api_get(BOX "/processes?active=true"), "items.0") == NULL);
	assert_number(int_of(api_get(PROCESS("p")), "exit_code"), 0);
	assert_number(
		int_of(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "TERM"), "signalled"),
		0);
}

E2E(processes, a_timeout_keeps_the_output_and_spares_no_child)
{
	server_start();
	box_create();
	int64_t before = clock_steady_ms();
	struct reply *process =
		run_with(pack("{s:s, s:i, s:s}", "id", "p", "timeout_ms", 1000, "command",
			      "trap '' TERM; sleep 999 & setsid sleep 999 & (nohup sleep 999 &> "
			      "/dev/null &); echo a; sleep 999"));
	require(clock_steady_ms() - before >= 1000);
	assert_text(text_of(process, "reason"), "timeout");
	assert_text(text_of(process, "stdout"), "a\n");
	wait_until(!bool_of(api_get(PROCESS("p")), "active"));
	assert_text(box_output(COUNT_SLEEPERS), "0\n");
}

E2E(processes, a_signal_reaches_all_descendants_and_no_others)
{
	server_start();
	box_create();
	box_start("other", "sleep 999");
	box_start("p", "(setsid sleep 999 &); sleep 999 & sleep 999");
	wait_until(strcmp(box_output(COUNT_SLEEPERS), "4\n") == 0);
	assert_status(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "SIGTERM"), 200);
	assert_number(int_of(box_wait("p"), "exit_code"), 143);
	wait_until(!bool_of(api_get(PROCESS("p")), "active"));
	assert_text(box_output(COUNT_SLEEPERS), "1\n");
}

E2E(processes, many_at_once_keep_their_own_output)
{
	server_start();
	box_create();
	for (int i = 0; i < 60; i++)
		box_start_with("{s:s, s:b, s:s}", "id", text("p%d", i), "stdin", true, "command",
			       text("echo %d; read -r word; echo $word; exit %d", i, i));
	server_crash_and_restart();
	for (int i = 0; i < 60; i++)
		assert_status(
			api("POST", text(PROCESS("p%d") "/input", i), .body = text("w%d\n", i)),
			200);
	for (int i = 0; i < 60; i++) {
		struct reply *process = box_wait(text("p%d", i));
		assert_text(text_of(process, "stdout"), text("%d\nw%d\n", i, i));
		assert_number(int_of(process, "exit_code"), i);
	}
}

E2E(processes, are_listed_newest_first_in_stable_pages)
{
	server_start();
	box_create();
	for (int i = 0; i < 5; i++)
		box_start(text("p%d", i), "true");
	struct reply *page = api_get(BOX "/processes?limit=3");
	assert_text(text_of(page, "items.0.id"), "p4");
	assert_text(text_of(page, "items.2.id"), "p2");
	box_start("meanwhile", "true");
	page = api_get(BOX "/processes?limit=2&cursor=%s", text_of(page, "next_cursor"));
	assert_text(text_of(page, "items.0.id"), "p1");
	assert_text(text_of(page, "items.1.id"), "p0");
	require(json_is_null(json_of(page, "next_cursor")));
}
