/* P2: reading a log, as bytes, as text and as events. */
#include "tests/support/e2e.h"
#include "tests/support/sse.h"

#define OUTPUT PROCESS("p") "/output"
#define EURO "\xe2\x82\xac"

static void run_to_close(const char *command)
{
	server_start();
	box_create();
	box_start("p", command);
	wait_until(!bool_of(box_wait("p"), "output_open"));
}

/* The log is "0123abcd4567", with the letters on standard error. */
static void run_mixed(void)
{
	server_start();
	box_create();
	box_start("p", "printf 0123; " GATE("a") "; printf abcd >&2; " GATE("b") "; printf 4567");
	box_wait_output("p", "0123");
	box_open_gate("a");
	box_wait_output("p", "abcd");
	box_open_gate("b");
	wait_until(!bool_of(box_wait("p"), "output_open"));
}

E2E(output, is_read_by_offset_limit_and_stream)
{
	run_mixed();
	static const char *const cases[][3] = {
		{"", "0", "0123abcd4567"},
		{"offset=3", "3", "3abcd4567"},
		{"offset=3&limit=6", "3", "3abcd4"},
		{"limit=0", "0", ""},
		{"offset=1&limit=9223372036854775807", "1", "123abcd4567"},
		{"offset=-5", "7", "d4567"},
		{"offset=-99", "0", "0123abcd4567"},
		{"offset=-9223372036854775807", "0", "0123abcd4567"},
		{"offset=12", "12", ""},
		{"offset=12&follow=close", "12", ""},
		{"stream=stdout", "0", "01234567"},
		{"stream=stdout&offset=3&limit=2", "3", "34"},
		{"stream=stderr&offset=-3", "1", "bcd"},
		{"stream=stderr&follow=exit", "0", "abcd"},
	};
	for (size_t i = 0; i < COUNT(cases); i++) {
		struct reply *log = assert_status(api_get(OUTPUT "?%s", cases[i][0]), 200);
		assert_text(text("%s: %s %s", cases[i][0], reply_header(log, "Sandbar-Offset"),
				 log->text),
			    text("%s: %s %s", cases[i][0], cases[i][1], cases[i][2]));
	}
	assert_error(api_get(OUTPUT "?offset=13"), 416, "out_of_range", "12");
	assert_error(api_get(OUTPUT "?stream=stderr&offset=5"), 416, "out_of_range", "4");
}

E2E(output, followers_get_bytes_as_they_come)
{
	server_start();
	box_create();
	box_start("p", "echo one; " GATE("a") "; echo two; " GATE("b"));
	struct raw *live = raw_connect();
	raw_send_head(live, "GET", OUTPUT "?follow=exit", "");
	raw_read_through(live, "one\n");
	struct api_call *ahead = api_begin("GET", OUTPUT "?follow=close&offset=5");
	struct api_call *limited = api_begin("GET", OUTPUT "?follow=close&limit=6");
	assert_text(api_get(OUTPUT)->text, "one\n");
	box_open_gate("a");
	raw_read_through(live, "two\n");
	assert_text(api_finish(limited)->text, "one\ntw");
	box_open_gate("b");
	raw_read_through(live, "0\r\n\r\n");
	assert_text(api_finish(ahead)->text, "wo\n");
}

E2E(output, events_resume_from_any_id)
{
	run_mixed();
	auto_buf struct buf bytes = {0};
	struct reply *events = sse_parse(
		api("GET", OUTPUT "?follow=close", .headers = LIST(ACCEPT_EVENTS)), &bytes);
	assert_text(buf_text(&bytes), "0123abcd4567");
	assert_text(sse_types(events), "output exit end");
	assert_text(text_of(events, "1.data.stream"), "stderr");
	assert_number(int_of(events, "1.data.offset"), 4);
	assert_number(int_of(events, "1.id"), 8);
	assert_number(int_of(events, "3.data.exit_code"), 0);

	for (int id = 0; id <= 12; id++) {
		auto_buf struct buf rest = {0};
		events = sse_parse(
			api("GET", OUTPUT "?follow=close&offset=1",
			    .headers = LIST(ACCEPT_EVENTS, text("Last-Event-ID: %d", id))),
			&rest);
		assert_text(buf_text(&rest), buf_text(&bytes) + id);
		assert_contains(sse_types(events), "exit end");
	}
}

E2E(output, every_byte_value_survives)
{
	run_to_close("for i in {0..255}; do printf \"\\x$(printf %x $i)\"; done 2>&1");
	uint8_t all[256];
	for (size_t i = 0; i < sizeof all; i++)
		all[i] = (uint8_t)i;
	assert_bytes(&api_get(OUTPUT)->body, all, sizeof all);
	auto_buf struct buf bytes = {0};
	sse_parse(api("GET", OUTPUT, .headers = LIST(ACCEPT_EVENTS)), &bytes);
	assert_bytes(&bytes, all, sizeof all);
	json_t *view = json_of(box_wait("p"), "stdout");
	assert_number(json_string_length(view), 128 + 128 * strlen("\xef\xbf\xbd"));
	require(memcmp(json_string_value(view), all, 128) == 0);
}

E2E(output, line_ends_are_left_alone)
{
	server_start();
	box_create();
	assert_text(box_output("printf abc"), "abc");
	assert_text(box_output("printf 'a\\n\\nb\\r\\n'"), "a\n\nb\r\n");
}

E2E(output, a_character_written_byte_by_byte_is_intact)
{
	server_start();
	box_create();
	box_start("p", "printf '\\xe2'; " GATE("a") "; printf x >&2; printf '\\x82'; " GATE(
			       "b") "; printf '\\xac'");
	box_wait_output("p", "\xe2");
	box_open_gate("a");
	box_wait_output("p", "\x82");
	assert_text(text_of(api_get(PROCESS("p") "?wait_ms=0"), "stdout"), "");
	box_open_gate("b");
	assert_text(text_of(box_wait("p"), "stdout"), EURO);
}

E2E(output, merged_streams_keep_their_order)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:b, s:s}", "id", "p", "merge_stderr", true, "command",
		       "for i in $(seq 1 2 1000); do echo $i; echo $((i + 1)) >&2; done");
	assert_text(api_get(OUTPUT "?follow=exit")->text, box_output("seq 1000"));
}

E2E(output, long_text_keeps_its_head_and_tail_in_whole_characters)
{
	run_to_close("printf head; yes " EURO " | tr -d '\\n' | head -c 3000000; printf tail.");
	struct reply *process = box_wait("p");
	const char *view = text_of(process, "stdout");
	size_t length = strlen(view);
	require(bool_of(process, "truncated"));
	require(length > 1000000 && length < MIB + KIB, "%zu", length);
	require(strncmp(view, "head" EURO, 7) == 0);
	assert_text(view + length - 8, EURO "tail.");
	require(strstr(view, "\xef\xbf\xbd") == NULL);
	assert_number(api_get(OUTPUT)->body.length, 3000009);
}
