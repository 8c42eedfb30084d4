/* The guest's end of a link, over a serial line. Each line of the input is a letter, a digit for a
 * channel, and a payload. */
#include "base/fd.h"
#include "guest/calls/results.h"
#include "guest/connection.h"
#include "guest/dispatch.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/guest/fake_loop.h"

#include <signal.h>
#include <unistd.h>

#define CHANNELS 16
#define STEPS_MAX 64

static int line = -1;
static uint32_t connection;

/* What the guest has sent. */
struct replies {
	struct buf records;
	struct buf frames;
	struct buf *seen;
};

static void send_record(enum link_type type, uint32_t number, struct input payload)
{
	auto_buf struct buf record = {0};
	link_append(&record, type, number, payload.data, payload.length);
	CHECK(fd_write_all(line, record.data, record.length) == 0);
}

static void note_frames(struct replies *replies)
{
	struct buf *frames = &replies->frames;
	struct link_frame frame;
	struct error err;
	int found;
	while ((found = link_parse(frames->data, frames->length, LINK_GUEST_PAYLOAD_MAX, &frame,
				   &err)) > 0) {
		CHECK(frame.type >= LINK_WELCOME && frame.type <= LINK_CREDIT);
		CHECK((frame.channel == 0) ==
		      (frame.type == LINK_WELCOME || frame.type == LINK_READY));
		auto_json json_t *object = json_parse(frame.payload, frame.length, 8, &err);
		CHECK(json_is_object(object) || frame.type != LINK_RESULT);
		buf_append(replies->seen, frames->data, LINK_HEADER_SIZE + frame.length);
		buf_consume(frames, LINK_HEADER_SIZE + frame.length);
	}
	CHECK(found == 0);
}

static void settle(struct replies *replies)
{
	struct buf *records = &replies->records;
	while (watches_run()) {
		connection_flush();
		for (ssize_t got; (got = read(line, buf_reserve(records, KIB), KIB)) > 0;)
			records->length += (size_t)got;
	}
	struct link_frame record;
	struct error err;
	while (link_parse(records->data, records->length, MIB, &record, &err) > 0) {
		CHECK(record.channel == connection);
		CHECK(record.type == LINK_SERIAL_DATA || record.type == LINK_SERIAL_CLOSE);
		buf_append(&replies->frames, record.payload, record.length);
		buf_consume(records, LINK_HEADER_SIZE + record.length);
	}
	note_frames(replies);
}

static void open_connection(struct replies *replies)
{
	send_record(LINK_SERIAL_OPEN, ++connection, input_of(&(struct buf){0}));
	replies->frames.length = 0;
	settle(replies);
}

/* With `cuts`, a frame comes in two records, with one of an earlier connection between them. */
static void send_bytes(struct replies *replies, struct input bytes, bool cuts)
{
	size_t first = cuts ? bytes.length * (bytes.length % 7) / 7 : 0;
	if (cuts) {
		send_record(LINK_SERIAL_DATA, connection, (struct input){bytes.data, first});
		send_record(bytes.length % 2 == 0 ? LINK_SERIAL_DATA : LINK_SERIAL_CLOSE,
			    connection - 1, bytes);
		settle(replies);
	}
	send_record(LINK_SERIAL_DATA, connection,
		    (struct input){bytes.data + first, bytes.length - first});
	settle(replies);
}

static void step(struct replies *replies, struct input text, bool cuts, json_t *keys)
{
	static const enum link_type types[UINT8_MAX + 1] = {
		['H'] = LINK_HELLO, ['S'] = LINK_START, ['W'] = LINK_WINDOW, ['A'] = LINK_ACK,
		['C'] = LINK_CALL,  ['E'] = LINK_EOF,   ['X'] = LINK_CANCEL, ['F'] = LINK_FORGET,
		['T'] = LINK_STOP,  ['D'] = LINK_DATA,  ['G'] = LINK_CREDIT, ['R'] = LINK_RESULT,
	};
	uint8_t letter = take_byte(&text);
	uint32_t channel = take_byte(&text) % CHANNELS;
	if (letter == 'c')
		send_record(LINK_SERIAL_CLOSE, connection, text);
	if (letter == 'c' || letter == 'o') {
		open_connection(replies);
		return;
	}
	struct error err;
	auto_json json_t *request = json_parse(text.data, text.length, KIB, &err);
	json_array_append(keys, json_object_get(request, "key"));
	auto_buf struct buf frame = {0};
	link_append(&frame, types[letter], channel, text.data, text.length);
	send_bytes(replies, input_of(&frame), cuts);
}

static struct buf converse(struct input input, bool cuts)
{
	struct buf seen = {0};
	struct replies replies = {.seen = &seen};
	auto_json json_t *keys = json_array();
	open_connection(&replies);
	for (int count = 0; count < STEPS_MAX && input.length > 0; count++)
		step(&replies, take_line(&input), cuts, keys);

	/* That ends every call, so the next input meets a guest that remembers nothing. */
	open_connection(&replies);
	size_t index;
	json_t *key;
	json_array_foreach (keys, index, key)
		if (json_is_string(key))
			results_forget(json_string_value(key), strlen(json_string_value(key)));
	buf_free(&replies.records);
	buf_free(&replies.frames);
	return seen;
}

static void start_guest(void)
{
	struct guest_options options = {0};
	struct error err;
	signal(SIGPIPE, SIG_IGN);
	CHECK(fd_socket_pair(&line, &options.serial_fd) == 0 && fd_set_nonblocking(line) == 0);
	CHECK(dispatch_start(&options, &err) == 0);
}

static void run(struct input input)
{
	if (line < 0)
		start_guest();
	input.length = MIN(input.length, 16 * KIB);
	auto_buf struct buf whole = converse(input, false);
	auto_buf struct buf cut = converse(input, true);
	CHECK(inputs_equal(input_of(&whole), input_of(&cut)));
}

#define HELLO "H0{\"version\":1}\n"
#define KEYED "{\"method\":\"echo\",\"key\":\"k\"}\n"

static const struct input seeds[] = {
	SEED(HELLO "S1{\"id\":\"a\"}\nW0\0\0\0\0\0\1\0\0\nA1\0\0\0\0\0\0\0\1\nT0\nR1\n"),
	SEED(HELLO
	     "C1{\"method\":\"echo\"}\nD1abc\nG1\0\0\0\3\nE1\nC2{\"method\":\"other\"}\nD2late\n"),
	SEED(HELLO "C1" KEYED "C2" KEYED "C3" KEYED "E3\nX1\nX3\nE2\nC4" KEYED "F0k\nC5" KEYED "c\n"
		   "H0{\"version\":2,\"peek\":true}\nC1{\"method\":\"done\",\"key\":\"k\"}\n"),
	{0},
};

FUZZ_TARGET(guest_link, .run = run, .short_run = 600, .seeds = seeds,
	    .words = "\\u0000 \no\n \"key\":")
