/* Standard input, and the offsets that make resending it safe. */
#include "base/link.h"
#include "tests/support/e2e.h"
#include "tests/support/known.h"

#include <sys/resource.h>

static void start_reader(const char *command)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", command, "stdin", true);
}

static struct reply *send_input(const char *query, const char *body)
{
	return api("POST", text(PROCESS("p") "/input?%s", query), .body = body);
}

E2E(input, is_empty_unless_asked_for)
{
	server_start();
	box_create();
	assert_text(box_output("cat"), "");
	box_start("p", "sleep 999");
	assert_status(send_input("", "x"), 409);
}

E2E(input, can_come_with_the_start)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:s#}", "id", "whole", "command", "cat", "input", "a\0b", 3);
	assert_bytes(&api_get(PROCESS("whole") "/output?follow=exit")->body, "a\0b", 3);
	box_start_with("{s:s, s:s, s:s}", "id", "large", "command", "wc -c", "input",
		       text_repeat("x", 4 * MIB));
	assert_text(text_of(box_wait("large"), "stdout"), "4194304\n");
	box_start_with("{s:s, s:s, s:s, s:b}", "id", "p", "command", "cat", "input", "first ",
		       "stdin", true);
	assert_status(send_input("close=true", "second"), 200);
	assert_text(text_of(box_wait("p"), "stdout"), "first second");
}

E2E(input, a_close_ends_one_reader_of_a_terminal_also_in_mid_line)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:{s:i, s:i}}", "id", "p", "command",
		       "for name in a b c d; do cat >$name; done", "tty", "rows", 24, "cols", 80);
	assert_status(send_input("close=true", "open"), 200);
	assert_status(send_input("close=true", "whole\n"), 200);
	assert_status(send_input("close=true", "x\x7f"), 200);
	assert_status(send_input("", "late"), 200);
	assert_status(send_input("close=true", ""), 200);
	assert_number(int_of(box_wait("p"), "exit_code"), 0);
	assert_text(box_output("for name in a b c d; do cat $name; echo -n '|'; done"),
		    "open|whole\n||late|");
}

E2E(input, offsets_skip_repeats_and_refuse_holes)
{
	start_reader("cat");
	assert_number(int_of(send_input("writer=a&offset=0", "abc"), "offset"), 3);
	assert_number(int_of(send_input("writer=a&offset=0", "ab"), "offset"), 3);
	assert_number(int_of(send_input("writer=a&offset=1", "bcde"), "offset"), 5);
	assert_number(
		int_of(assert_status(send_input("writer=a&offset=6", "g"), 409), "error.offset"),
		5);
	assert_number(int_of(send_input("writer=b&offset=0", "12"), "offset"), 2);
	server_crash_and_restart();
	assert_number(int_of(send_input("writer=a", ""), "offset"), 5);
	assert_number(int_of(send_input("writer=a", "f"), "offset"), 6);
	assert_number(int_of(send_input("close=true", "."), "offset"), 1);
	assert_text(text_of(box_wait("p"), "stdout"), "abcde12f.");
}

E2E(input, a_resend_after_the_exit_succeeds_and_new_bytes_do_not)
{
	start_reader("cat");
	for (int attempt = 0; attempt < 3; attempt++) {
		assert_number(int_of(send_input("writer=a&offset=0&close=true", "abc"), "offset"),
			      3);
		wait_until(!bool_of(box_wait("p"), "active"));
		assert_status(send_input("writer=a&offset=3", "d"), 409);
		if (attempt == 1) {
			server_kill();
			box_kill();
			server_start_again();
		}
	}
	assert_text(text_of(box_wait("p"), "stdout"), "abc");
}

E2E(input, broken_uploads_and_kills_deliver_each_byte_once)
{
	start_reader("cat");
	auto_buf struct buf all = {0};
	known_append(&all, 0, 8 * MIB);
	struct random random = {5};
	for (int attempt = 0; attempt < 6; attempt++) {
		size_t taken = (size_t)int_of(send_input("writer=w", ""), "offset");
		size_t from = random_below(&random, taken + 1);
		size_t to = taken + 1 + random_below(&random, MIB);
		struct raw *upload = raw_connect();
		raw_send_head(upload, "POST", text(PROCESS("p") "/input?writer=w&offset=%zu", from),
			      text("Content-Length: %zu\r\n", all.length - from));
		raw_send(upload, all.data + from, to - from);
		if (attempt % 2 == 1)
			server_crash_and_restart();
		raw_close(upload);
	}
	struct reply *last = api("POST", PROCESS("p") "/input?writer=w&offset=0&close=true",
				 .body = all.data, .body_length = all.length);
	assert_number(int_of(last, "offset"), all.length);
	assert_bytes(&api_get(PROCESS("p") "/output?follow=exit")->body, all.data, all.length);
}

E2E(input, a_process_that_never_reads_can_still_be_killed)
{
	start_reader("head -c 1 > /dev/null; echo fed; sleep 999");
	struct api_call *stuck =
		api_begin("POST", PROCESS("p") "/input", .may_break = true,
			  .body = scratch_alloc(100 * MIB), .body_length = 100 * MIB);
	box_wait_output("p", "fed");
	assert_text(box_output("echo neighbour"), "neighbour\n");
	assert_status(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "KILL"), 200);
	assert_number(int_of(box_wait("p"), "exit_code"), 137);
	require(api_finish(stuck)->status != 200);
	require(SANITIZED || server_peak_memory() < 64 * MIB);
}

E2E(input, keyed_input_does_not_push_out_named_writers)
{
	start_reader("tr -d .");
	assert_status(send_input("writer=w&offset=0", "once"), 200);
	for (int i = 0; i < 1024; i++)
		assert_status(api("POST", PROCESS("p") "/input", .body = ".",
				  .headers = LIST(text("Idempotency-Key: %d", i))),
			      200);
	assert_status(send_input("writer=w&offset=0", "once"), 200);
	assert_status(send_input("close=true", ""), 200);
	assert_text(text_of(box_wait("p"), "stdout"), "once");
	wait_until(!bool_of(box_wait("p"), "active"));
	assert_number(int_of(send_input("writer=w", ""), "offset"), 4);
}

E2E(input, an_upload_during_which_the_process_exits_is_a_conflict)
{
	start_reader("head -c 1");
	struct raw *upload = raw_connect();
	raw_send_head(upload, "POST", PROCESS("p") "/input", "Content-Length: 9\r\n");
	raw_send_text(upload, "hi");
	assert_contains(raw_read_through(upload, "\r\n"), " 409 ");
	assert_contains(raw_read_through(upload, "}"), "has exited");
}

E2E(input, a_resend_during_which_the_process_exits_is_not_called_dropped)
{
	start_reader("cat");
	assert_status(send_input("writer=a&offset=0", "abc"), 200);
	struct raw *resend = raw_connect();
	raw_send_head(resend, "POST", PROCESS("p") "/input?writer=a&offset=0",
		      "Content-Length: 6\r\n");
	raw_send_text(resend, "abcd");
	wait_until(int_of(send_input("writer=a", ""), "offset") == 4);
	assert_status(send_input("writer=a&offset=4&close=true", "ef"), 200);
	assert_contains(raw_read_through(resend, "\r\n"), " 503 ");
	assert_number(int_of(send_input("writer=a&offset=0", "abcdef"), "offset"), 6);
	assert_text(text_of(box_wait("p"), "stdout"), "abcdef");
}

E2E(input, a_signal_gets_past_any_number_of_stuck_uploads)
{
	struct rlimit files;
	require(getrlimit(RLIMIT_NOFILE, &files) == 0);
	files.rlim_cur = files.rlim_max;
	require(setrlimit(RLIMIT_NOFILE, &files) == 0);
	start_reader("sleep 999");
	for (int i = 0; i < LINK_CALLS_MAX; i++)
		raw_send_head(raw_connect(), "POST", PROCESS("p") "/input",
			      "Content-Length: 1\r\n");
	/* A question could take an upload's place, so each comes with another upload. */
	wait_until(raw_send_head(raw_connect(), "POST", PROCESS("p") "/input",
				 "Content-Length: 1\r\n") &&
		   send_input("", "")->status == 429);
	assert_status(api_post(PROCESS("p") "/signal", "{s:s}", "signal", "KILL"), 200);
	assert_number(int_of(box_wait("p"), "exit_code"), 137);
}
