/* Suspending and waking. */
#include "tests/support/janitor.h"
#include "tests/support/lifecycle.h"

static void create_with(json_t *definition)
{
	json_object_set_new(definition, "id", json_string("box"));
	assert_status(api("POST", "/v1/sandboxes", .json = definition), 201);
}

E2E(suspend, a_frozen_counter_continues)
{
	server_start();
	box_create();
	check_counter_continues("freeze", 20);
}

E2E(suspend, to_disk_keeps_files_and_shell_state_and_says_what_it_ended)
{
	server_start();
	box_create();
	session_output("box", "cd /tmp; word=kept; echo file >file");
	box_start("p", "echo begun; sleep 999");
	box_wait_output("p", "begun");
	assert_text(text_of(box_suspend("disk"), "suspend_mode"), "disk");
	assert_text(text_of(api_get(PROCESS("p")), "reason"), "sandbox_stopped");
	server_stop();
	assert_number(signal_processes_of(fixture.root, 0), 0);
	server_start_again();
	assert_text(session_output("box", "echo $word $(<file)"), "kept file\n");
}

E2E(suspend, reading_and_listing_do_not_wake_and_the_rest_does)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "echo begun; cat", "stdin", true);
	box_wait_output("p", "begun");
	box_suspend(NULL);
	for (const char *const *path = LIST("/v1/sandboxes", BOX, BOX "/processes", BOX "/sessions",
					    PROCESS("p"), PROCESS("p") "/output");
	     *path != NULL; path++)
		assert_status(api_get("%s", *path), 200);
	assert_text(state_of("box"), "suspended");

	for (const char *const *path =
		     LIST(BOX "/files/list?path=.", BOX "/ports/8000/", PROCESS("p") "?wait_ms=1");
	     *path != NULL; path++) {
		api_get("%s", *path);
		assert_text(state_of("box"), "running");
		box_suspend(NULL);
	}
	assert_text(text_of(api("POST", BOX "/resume"), "state"), "running");
	box_suspend(NULL);
	assert_number(int_of(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "TERM"),
			     "signalled") > 0,
		      true);
	assert_number(int_of(box_wait("p"), "exit_code"), 143);
}

E2E(suspend, calls_that_meet_a_suspend_wait_for_it)
{
	server_start();
	box_create();
	for (int round = 0; round < 12; round++) {
		struct api_call *calls[4];
		for (size_t i = 0; i < COUNT(calls); i++)
			calls[i] =
				i == (size_t)round % COUNT(calls)
					? api_begin("POST", BOX "/suspend",
						    .json = pack("{s:s}", "mode",
								 round % 3 ? "freeze" : "disk"))
					: api_begin("PUT", text(BOX "/files?path=%d-%zu", round, i),
						    .body = "text");
		for (size_t i = 0; i < COUNT(calls); i++)
			assert_status(api_finish(calls[i]), 200);
	}
	assert_text(box_output("ls | wc -l"), "36\n");
}

E2E(suspend, changes_its_mode_and_refuses_one_that_it_lacks)
{
	server_start();
	assert_text(text_of_json(json_of(box_create(), "suspend_modes")), "[\"disk\",\"freeze\"]");
	assert_error(api_post(BOX "/suspend", "{s:s}", "mode", "memory"), 501, "unsupported",
		     "gVisor");
	assert_error(api_post(BOX "/suspend", "{s:s}", "mode", "nap"), 400, "invalid_request",
		     "mode");
	assert_text(text_of(box_suspend(NULL), "suspend_mode"), "disk");
	box_start("p", "echo begun; sleep 999");
	box_wait_output("p", "begun");
	assert_text(text_of(box_suspend(NULL), "suspend_mode"), "freeze");
	assert_text(text_of(box_suspend("disk"), "suspend_mode"), "disk");
	struct reply *process = api_get(PROCESS("p"));
	assert_text(text_of(process, "reason"), "sandbox_stopped");
	require(!bool_of(process, "output_cut_short"));
	assert_text(text_of(box_suspend("freeze"), "suspend_mode"), "disk");
}

E2E(suspend, a_frozen_sandbox_that_died_boots_again)
{
	server_start();
	box_create();
	box_start("p", "echo begun | tee file; sleep 999");
	box_wait_output("p", "begun");
	box_suspend("freeze");
	box_kill();
	assert_text(box_output("cat file"), "begun\n");
	assert_text(text_of(box_wait("p"), "reason"), "sandbox_died");
}

E2E(suspend, a_shutdown_or_a_delete_ends_frozen_processes)
{
	server_start();
	box_create();
	sandbox_create("other");
	box_start("p", "sleep 999");
	box_suspend("freeze");
	assert_status(api_post("/v1/sandboxes/other/suspend", "{s:s}", "mode", "freeze"), 200);
	assert_status(api_delete("/v1/sandboxes/other"), 204);
	assert_status(api("POST", "/v1/shutdown"), 204);
	server_wait_exit();
	assert_number(signal_processes_of(fixture.root, 0), 0);
}

E2E(idle, suspends_unnoticed)
{
	server_start();
	assert_number(int_of(sandbox_create("usual"), "idle_suspend_s"), 300);
	create_with(pack("{s:i, s:{s:s}}", "idle_suspend_s", 1, "env", "GIVEN", "env"));
	session_output("box", "cd /tmp; word=kept; echo file | tee file >~/file");
	wait_until(strcmp(state_of("box"), "suspended") == 0);
	assert_text(text_of(api_get(BOX), "suspend_mode"), "disk");
	assert_text(session_output("box", "echo $GIVEN $word $(cat file ~/file)"),
		    "env kept file file\n");
	assert_text(state_of("usual"), "running");
}

/* A sandbox that idles twice as long is the clock. */
E2E(idle, never_stops_work_or_loses_what_is_in_memory)
{
	static const char *const commands[] = {
		"sleep 999",
		"setsid sleep 999 </dev/null &>/dev/null &",
		"echo kept >/dev/shm/file",
		":",
	};
	server_start();
	for (size_t i = 0; i < COUNT(commands); i++) {
		assert_status(api_post("/v1/sandboxes", "{s:s, s:i}", "id", text("s%zu", i),
				       "idle_suspend_s", 1),
			      201);
		assert_status(api_post(text("/v1/sandboxes/s%zu/processes", i), "{s:s}", "command",
				       commands[i]),
			      201);
	}
	struct raw *watch = raw_connect();
	api("POST", "/v1/sandboxes/s3/resume");
	raw_send_head(watch, "GET", "/v1/sandboxes/s3/files/watch?path=.", "");
	raw_read_through(watch, "\r\n\r\n");
	create_with(pack("{s:i}", "idle_suspend_s", 2));
	wait_until(strcmp(state_of("box"), "suspended") == 0);
	for (size_t i = 0; i < COUNT(commands); i++)
		assert_text(state_of(text("s%zu", i)), "running");
	raw_close(watch);
	wait_until(strcmp(state_of("s3"), "suspended") == 0);
}
