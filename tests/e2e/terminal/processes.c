/* Processes on a terminal. */
#include "tests/support/e2e.h"

static void start_shell(void)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:[s, s], s:{s:i, s:i}, s:{s:s}}", "id", "p", "argv", "bash",
		       "--norc", "tty", "rows", 24, "cols", 80, "env", "PS1", "prompt>");
	box_wait_output("p", "prompt>");
}

static void type(const char *keys)
{
	assert_status(api("POST", PROCESS("p") "/input", .body = keys), 200);
}

E2E(terminals, are_real_and_have_one_stream)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:{s:i, s:i}, s:s}", "id", "p", "tty", "rows", 30, "cols", 100,
		       "command",
		       "[ -t 0 ] && stty size && echo error >&2 && echo own > /dev/tty; exit 3");
	struct reply *process = box_wait("p");
	assert_text(text_of(process, "stdout"), "30 100\r\nerror\r\nown\r\n");
	assert_text(text_of(process, "stderr"), "");
	assert_number(int_of(process, "exit_code"), 3);
}

E2E(terminals, are_resized_by_request_and_by_message)
{
	start_shell();
	assert_status(api_post(PROCESS("p") "/resize", "{s:i, s:i}", "rows", 50, "cols", 132), 204);
	type("stty size\r");
	box_wait_output("p", "50 132");
	type("until [ \"$(stty size)\" = '11 77' ]; do sleep 0.02; done; echo size-$((1 + 1))\r");
	ws_send_text(ws_open(PROCESS("p") "/attach"),
		     "{\"type\": \"resize\", \"rows\": 11, \"cols\": 77}");
	box_wait_output("p", "size-2");

	box_start("piped", "sleep 999");
	assert_error(api_post(PROCESS("piped") "/resize", "{s:i, s:i}", "rows", 1, "cols", 1), 409,
		     "conflict", "terminal");
}

E2E(terminals, ctrl_c_ends_the_job_and_not_the_shell)
{
	start_shell();
	type("sh -c 'echo job-$((1 + 1)); exec sleep 999'\r");
	box_wait_output("p", "job-2");
	type("\x03");
	box_wait_output("p", "^C");
	type("exit $?\r");
	struct reply *process = box_wait("p");
	assert_text(text_of(process, "reason"), "exit");
	assert_number(int_of(process, "exit_code"), 130);
}

E2E(terminals, keep_their_shell_through_a_server_kill)
{
	start_shell();
	type("kept=41\r");
	server_crash_and_restart();
	type("exit $((kept + 1))\r");
	assert_number(int_of(box_wait("p"), "exit_code"), 42);
}
