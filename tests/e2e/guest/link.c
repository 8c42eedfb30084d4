/* What the server cannot be made to send. */
#include "tests/e2e/guest/speaker.h"

static json_t *input_at(json_int_t offset, bool close)
{
	return pack("{s:s, s:{s:s, s:s, s:I, s:b}}", "method", "input", "args", "process", "p",
		    "writer", "w", "offset", offset, "close", close);
}

static void assert_offset(struct raw *link, uint32_t channel, size_t offset)
{
	assert_text(guest_receive(link, LINK_RESULT, channel),
		    text("{\"result\":{\"offset\":%zu}}", offset));
}

/* Starts "p" with its input open, and stops the server. */
static void leave_alone_with(const char *command)
{
	server_start();
	box_create();
	box_start_with("{s:s, s:s, s:b}", "id", "p", "command", text("echo ready >&2; %s", command),
		       "stdin", true);
	box_wait_output("p", "ready");
	server_stop();
}

static const char *final_output(void)
{
	server_start_again();
	struct reply *process = box_wait("p");
	assert_number(int_of(process, "exit_code"), 0);
	return text_of(process, "stdout");
}

static void assert_dropped(struct raw *link)
{
	raw_read_to_end(link);
	raw_close(link);
}

E2E(guest, drops_a_connection_that_breaks_the_rules)
{
	leave_alone_with(GATE("go") "; echo unharmed");
	static const struct {
		int type;
		uint32_t channel;
		const char *payload;
	} faults[] = {
		{LINK_HELLO, 0, "{\"version\":1}"},
		{LINK_EVENT, FIRST, ""},
		{200, FIRST, ""},
		{LINK_WINDOW, 0, "short"},
		{LINK_ACK, FIRST, "short"},
		{LINK_CREDIT, FIRST, ""},
		{LINK_START, 0, "{\"id\":\"q\"}"},
		{LINK_START, FIRST, "{}"},
		{LINK_START, FIRST, "{\"id\""},
		{LINK_CALL, FIRST, "[]"},
	};
	for (size_t i = 0; i < COUNT(faults); i++) {
		struct raw *link = guest_greet();
		guest_send_text(link, faults[i].type, faults[i].channel, faults[i].payload);
		assert_dropped(link);
	}

	struct raw *link = guest_connect();
	raw_send_text(link, "GET / HTTP/1.1\r\n\r\n");
	assert_dropped(link);

	link = guest_greet();
	guest_open_call(link, FIRST, input_at(0, false), "");
	const char *piece = text_repeat("x", LINK_DATA_MAX);
	for (size_t sent = 0; sent < 4 * LINK_CALL_CREDIT; sent += LINK_DATA_MAX)
		guest_send_text(link, LINK_DATA, FIRST, piece);
	assert_dropped(link);

	struct random random = {7};
	for (int i = 0; i < 50; i++) {
		uint8_t noise[200];
		random_fill(&random, noise, sizeof noise);
		link = guest_greet();
		guest_send_bytes(link, (int)random_below(&random, LINK_FORGET + 1),
				 FIRST * (uint32_t)random_below(&random, 2), noise,
				 random_below(&random, sizeof noise));
		raw_send(link, noise, sizeof noise);
		raw_close(link);
	}
	box_open_gate("go");
	assert_text(final_output(), "unharmed\n");
}

E2E(guest, overlapping_input_is_written_once_and_in_order)
{
	leave_alone_with(GATE("go") "; uniq -c | tr -s ' '");
	const char *first = text_repeat("a\n", 200 * KIB);
	size_t end = strlen(first);
	struct raw *link = guest_greet();
	/* The first is more than the guest buffers, so it waits, and the others behind it. */
	guest_whole_call(link, FIRST, input_at(0, false), first);
	guest_whole_call(link, SECOND, input_at(0, false), text("%sb\n", first));
	guest_whole_call(link, THIRD, input_at((json_int_t)end + 2, true), "c\n");
	box_open_gate("go");
	assert_offset(link, FIRST, end);
	assert_offset(link, SECOND, end + 2);
	assert_offset(link, THIRD, end + 4);
	raw_close(link);
	assert_text(final_output(), text(" %zu a\n 1 b\n 1 c\n", end / 2));
}

E2E(guest, a_keyed_call_is_carried_out_once)
{
	leave_alone_with("cat");
	json_t *request =
		pack("{s:s, s:s, s:{s:s}}", "method", "input", "key", "k", "args", "process", "p");
	struct raw *link = guest_greet();
	guest_open_call(link, FIRST, request, "abc");
	guest_whole_call(link, SECOND, request, "abcdef");
	require(guest_send_text(link, LINK_CANCEL, FIRST, ""));
	assert_offset(link, SECOND, 6);

	struct raw *replaced = link;
	link = guest_greet();
	assert_dropped(replaced);
	guest_whole_call(link, FIRST, request, "abcdef");
	assert_offset(link, FIRST, 6);
	require(guest_send_text(link, LINK_FORGET, 0, "k"));
	guest_whole_call(link, SECOND, request, "+new");
	assert_offset(link, SECOND, 4);
	guest_whole_call(link, THIRD, input_at(0, true), "");
	assert_offset(link, THIRD, 0);
	raw_close(link);
	assert_text(final_output(), "abcdef+new");
}

E2E(guest, a_keyed_call_with_its_whole_body_outlasts_a_cancel)
{
	leave_alone_with("true");
	json_t *request = pack("{s:s, s:s, s:{s:s}}", "method", "file_write", "key", "k", "args",
			       "path", "file");
	struct raw *link = guest_greet();
	guest_whole_call(link, FIRST, request, "first");
	require(guest_send_text(link, LINK_CANCEL, FIRST, ""));
	wait_until(strcmp(file_text(box_path("workspace/file")), "first") == 0);
	raw_close(link);

	link = guest_greet();
	guest_whole_call(link, FIRST, request, "the second");
	assert_contains(guest_receive(link, LINK_RESULT, FIRST), "\"size\":5");
	assert_text(file_text(box_path("workspace/file")), "first");
	raw_close(link);
}
