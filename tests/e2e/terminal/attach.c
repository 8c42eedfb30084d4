/* The WebSocket protocol. */
#include "base/link.h"
#include "tests/support/e2e.h"
#include "tests/support/known.h"

#include <signal.h>

#define ATTACH PROCESS("p") "/attach"

static void start_cat(void)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "cat", "stdin", true);
}

static void wait_for_ack(struct ws *ws, int64_t offset, struct buf *output)
{
	while (json_get_int(ws_receive_until(ws, "input_ack", output), "offset", -1) != offset)
		continue;
}

E2E(attach, messages_come_in_order)
{
	server_start();
	box_create();
	box_start("p", "printf out; (" GATE("go") "; printf late >&2) & exit 3");
	struct ws *ws = ws_open(ATTACH "?offset=1");
	assert_text(ws_receive(ws), "hello");
	assert_number(json_get_int(ws->json, "offset", -1), 1);
	assert_text(ws_receive(ws), "output");
	require(ws->channel == 1 && ws->offset == 1 && ws->length == 2);
	assert_text(ws_receive(ws), "exit");
	assert_number(json_get_int(ws->json, "exit_code", -1), 3);
	box_open_gate("go");
	assert_text(ws_receive(ws), "output");
	require(ws->channel == 2 && ws->offset == 3 && ws->length == 4);
	assert_text(ws_receive(ws), "end");
	assert_text(ws_receive(ws), "closed");
	assert_number(ws->close_code, 1000);
}

E2E(attach, a_writer_resumes_where_the_sandbox_stands)
{
	start_cat();
	struct ws *ws = ws_open(ATTACH "?writer=w");
	assert_number(json_get_int(ws_receive_until(ws, "hello", NULL), "input_offset", -1), 0);
	ws_send_input(ws, 0, "abc", 3);
	wait_for_ack(ws, 3, NULL);
	server_crash_and_restart();

	auto_buf struct buf output = {0};
	ws = ws_open(ATTACH "?writer=w");
	assert_number(json_get_int(ws_receive_until(ws, "hello", NULL), "input_offset", -1), 3);
	ws_send_input(ws, 1, "bcde", 4);
	ws_send_input(ws, 5, "f", 1);
	ws_send_text(ws, "{\"type\": \"eof\"}");
	ws_receive_until(ws, "end", &output);
	assert_text(buf_text(&output), "abcdef");
}

E2E(attach, input_and_eofs_keep_their_order)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:{s:i, s:i}}", "id", "p", "command", "cat >a; cat >b", "tty",
		       "rows", 24, "cols", 80);
	struct ws *ws = ws_open(ATTACH "?writer=w");
	ws_receive_until(ws, "hello", NULL);
	kill(server.pid, SIGSTOP);
	ws_send_input(ws, 0, "one\n", 4);
	ws_send_text(ws, "{\"type\": \"eof\"}");
	ws_send_input(ws, 4, "two\n", 4);
	ws_send_text(ws, "{\"type\": \"eof\"}");
	kill(server.pid, SIGCONT);
	wait_until(strstr(box_output("cat a b 2>&1; true"), "two") != NULL);
	assert_text(box_output("cat a"), "one\n");
	ws_receive_until(ws, "exit", NULL);
}

E2E(attach, the_largest_messages_arrive_whole)
{
	start_cat();
	auto_buf struct buf input = {0};
	auto_buf struct buf output = {0};
	known_append(&input, 0, 4 * MIB);
	struct ws *ws = ws_open(ATTACH "?writer=w");
	for (size_t offset = 0; offset < input.length; offset += MIB)
		ws_send_input(ws, offset, input.data + offset, MIB);
	ws_send_text(ws, "{\"type\": \"eof\"}");
	ws_receive_until(ws, "end", &output);
	assert_bytes(&output, input.data, input.length);
}

/* The process reads all that the guest has of the first message, while the server is held up. */
E2E(attach, input_keeps_its_order_when_the_client_leaves_at_once)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", GATE("go") "; tee copy", "stdin",
		       true);
	auto_buf struct buf input = {0};
	known_append(&input, 0, MIB + 10);
	struct ws *ws = ws_open(ATTACH);
	ws_send_input(ws, 0, input.data, MIB);
	ws_send_input(ws, MIB, input.data + MIB, 10);
	ws_send_text(ws, "{\"type\": \"eof\"}");
	ws_send_frame(ws, WS_FINAL | WS_CLOSE, "\x03\xe8", 2);
	ws_receive_until(ws, "closed", NULL);
	box_output("true");

	kill(server.pid, SIGSTOP);
	box_open_gate("go");
	wait_until(file_content(box_path("workspace/copy"))->length >= LINK_CALL_CREDIT);
	kill(server.pid, SIGCONT);
	assert_bytes(&api_get(PROCESS("p") "/output?follow=close")->body, input.data, input.length);
}

E2E(attach, a_signal_passes_input_that_is_stuck)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", "sleep 999", "stdin", true);
	struct ws *ws = ws_open(ATTACH "?writer=w");
	ws_send_input(ws, 0, scratch_alloc(MIB), MIB);
	ws_send_text(ws, "{\"type\": \"signal\", \"signal\": \"HUP\"}");
	assert_text(text_of(box_wait("p"), "signal"), "HUP");
}

E2E(attach, a_hole_in_the_input_is_refused_with_the_expected_offset)
{
	start_cat();
	struct ws *ws = ws_open(ATTACH "?writer=w");
	ws_send_input(ws, 0, "abc", 3);
	wait_for_ack(ws, 3, NULL);
	static const uint64_t beyond[] = {4, UINT64_MAX};
	for (size_t i = 0; i < COUNT(beyond); i++) {
		ws_send_input(ws, beyond[i], "e", 1);
		json_t *error = ws_receive_until(ws, "error", NULL);
		assert_text(json_get_text(error, "code", ""), "conflict");
		assert_number(json_get_int(error, "offset", -1), 3);
	}
	api("POST", PROCESS("p") "/input?close=true");
	assert_text(text_of(box_wait("p"), "stdout"), "abc");
}

static void assert_refused(enum ws_opcode opcode, const void *message, size_t length)
{
	struct ws *ws = ws_open(ATTACH "?writer=w");
	ws_receive_until(ws, "hello", NULL);
	ws_send_frame(ws, WS_FINAL | opcode, message, length);
	require(strcmp(ws_receive(ws), "error") == 0, "%s after %.*s", ws->type, (int)length,
		(const char *)message);
	assert_text(json_get_text(ws->json, "code", ""), "invalid_request");
	require(*json_get_text(ws->json, "message", "") != '\0');
	ws_cut(ws);
}

E2E(attach, a_bad_message_gets_an_error_and_harms_nothing)
{
	start_cat();
	struct ws *bystander = ws_open(ATTACH);
	static const char *const texts[] = {
		"",
		"{",
		"[]",
		"{}",
		"{\"type\": 1}",
		"{\"type\": \"dance\"}",
		"{\"type\": \"eof\", \"extra\": 1}",
		"{\"type\": \"signal\"}",
		"{\"type\": \"signal\", \"signal\": \"NOPE\"}",
		"{\"type\": \"signal\", \"signal\": \"KILL\", \"process\": \"other\"}",
		"{\"type\": \"resize\", \"rows\": -1, \"cols\": 1}",
	};
	for (size_t i = 0; i < COUNT(texts); i++)
		assert_refused(WS_TEXT, texts[i], strlen(texts[i]));
	assert_refused(WS_BINARY, "", 0);
	assert_refused(WS_BINARY, "\0\0\0", 3);
	assert_refused(WS_BINARY, "\1\0\0\0\0\0\0\0\0x", 10);

	struct ws *oversized = ws_open(ATTACH "?writer=w");
	ws_receive_until(oversized, "hello", NULL);
	ws_send_input(oversized, 0, scratch_alloc(2 * MIB), 2 * MIB);
	while (strcmp(ws_receive(oversized), "closed") != 0)
		assert_text(oversized->type, "error");

	auto_buf struct buf output = {0};
	api("POST", PROCESS("p") "/input?close=true", .body = "intact");
	ws_receive_until(bystander, "end", &output);
	assert_text(buf_text(&output), "intact");
}

E2E(attach, refused_input_is_refused_again_when_resent)
{
	server_start();
	box_create();
	box_start("p", "sleep 999");
	struct ws *ws = ws_open(ATTACH "?writer=w");
	assert_text(ws_receive(ws), "hello");
	for (int attempt = 0; attempt < 2; attempt++) {
		ws_send_input(ws, 0, "abc", 3);
		assert_text(ws_receive(ws), "error");
	}
}
