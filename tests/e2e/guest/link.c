/* Speaks to a sandbox's guest in the server's place, for what the server cannot be made to send. */
#include "base/link.h"
#include "base/unix_socket.h"
#include "tests/support/e2e.h"

#include <fcntl.h>

/* Far from the channels that the server has given to processes. */
enum {
	FIRST = 1000000,
	SECOND,
	THIRD
};

static struct raw *guest_connect(void)
{
	struct error err;
	int fd = unix_connect(box_path("link"), &err);
	require(fd >= 0, "%s", err.message);
	require(fcntl(fd, F_SETFL, 0) == 0);
	return raw_adopt(fd);
}

static bool send_bytes(struct raw *link, int type, uint32_t channel, const void *data,
		       size_t length)
{
	auto_buf struct buf frame = {0};
	link_append(&frame, type, channel, data, length);
	return raw_send(link, frame.data, frame.length);
}

static bool send_text(struct raw *link, int type, uint32_t channel, const char *payload)
{
	return send_bytes(link, type, channel, payload, strlen(payload));
}

/* Skips to the next frame of this type, which must be on this channel. */
static const char *receive(struct raw *link, enum link_type type, uint32_t channel)
{
	for (;;) {
		require(raw_fill(link, LINK_HEADER_SIZE));
		require(raw_fill(link, LINK_HEADER_SIZE + load_u32(link->input.data)));
		struct link_frame frame;
		struct error err;
		require(link_parse(link->input.data, link->input.length, LINK_GUEST_PAYLOAD_MAX,
				   &frame, &err) == 1);
		const char *payload = text("%.*s", (int)frame.length, (const char *)frame.payload);
		buf_consume(&link->input, LINK_HEADER_SIZE + frame.length);
		if (frame.type == type) {
			assert_number(frame.channel, channel);
			return payload;
		}
	}
}

static struct raw *guest_greet(void)
{
	struct raw *link = guest_connect();
	require(send_text(link, LINK_HELLO, 0, "{\"version\":1}"));
	receive(link, LINK_READY, 0);
	return link;
}

static void open_call(struct raw *link, uint32_t channel, const json_t *request, const char *body)
{
	require(send_text(link, LINK_CALL, channel, text_of_json(request)));
	for (size_t left = strlen(body); left > 0;) {
		size_t length = left < LINK_DATA_MAX ? left : LINK_DATA_MAX;
		require(send_bytes(link, LINK_DATA, channel, body, length));
		body += length;
		left -= length;
	}
}

static void whole_call(struct raw *link, uint32_t channel, const json_t *request, const char *body)
{
	open_call(link, channel, request, body);
	require(send_text(link, LINK_EOF, channel, ""));
}

static json_t *input_at(json_int_t offset, bool close)
{
	return pack("{s:s, s:{s:s, s:s, s:I, s:b}}", "method", "input", "args", "process", "p",
		    "writer", "w", "offset", offset, "close", close);
}

static void assert_offset(struct raw *link, uint32_t channel, size_t offset)
{
	assert_text(receive(link, LINK_RESULT, channel),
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
		send_text(link, faults[i].type, faults[i].channel, faults[i].payload);
		assert_dropped(link);
	}

	struct raw *link = guest_connect();
	raw_send_text(link, "GET / HTTP/1.1\r\n\r\n");
	assert_dropped(link);

	link = guest_greet();
	open_call(link, FIRST, input_at(0, false), "");
	const char *piece = text_repeat("x", LINK_DATA_MAX);
	for (size_t sent = 0; sent < 4 * LINK_CALL_CREDIT; sent += LINK_DATA_MAX)
		send_text(link, LINK_DATA, FIRST, piece);
	assert_dropped(link);

	struct random random = {7};
	for (int i = 0; i < 50; i++) {
		uint8_t noise[200];
		random_fill(&random, noise, sizeof noise);
		link = guest_greet();
		send_bytes(link, (int)random_below(&random, LINK_FORGET + 1),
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
	whole_call(link, FIRST, input_at(0, false), first);
	whole_call(link, SECOND, input_at(0, false), text("%sb\n", first));
	whole_call(link, THIRD, input_at((json_int_t)end + 2, true), "c\n");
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
	open_call(link, FIRST, request, "abc");
	whole_call(link, SECOND, request, "abcdef");
	require(send_text(link, LINK_CANCEL, FIRST, ""));
	assert_offset(link, SECOND, 6);

	struct raw *replaced = link;
	link = guest_greet();
	assert_dropped(replaced);
	whole_call(link, FIRST, request, "abcdef");
	assert_offset(link, FIRST, 6);
	require(send_text(link, LINK_FORGET, 0, "k"));
	whole_call(link, SECOND, request, "+new");
	assert_offset(link, SECOND, 4);
	whole_call(link, THIRD, input_at(0, true), "");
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
	whole_call(link, FIRST, request, "first");
	require(send_text(link, LINK_CANCEL, FIRST, ""));
	wait_until(strcmp(file_text(box_path("workspace/file")), "first") == 0);
	raw_close(link);

	link = guest_greet();
	whole_call(link, FIRST, request, "the second");
	assert_contains(receive(link, LINK_RESULT, FIRST), "\"size\":5");
	assert_text(file_text(box_path("workspace/file")), "first");
	raw_close(link);
}
