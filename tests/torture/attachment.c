/* A reader's WebSocket. */
#include "base/fd.h"
#include "base/net/websocket_frame.h"
#include "tests/support/wait.h"
#include "tests/torture/reader.h"
#include "tests/torture/relay.h"

#include <poll.h>
#include <sys/param.h>

#define HEADER_SIZE 9
#define READ_SIZE (64 * KIB)

struct attachment {
	struct reader *reader;
	int fd;
	int64_t deadline;
	struct buf input;
	struct buf message;
	bool is_binary;
};

/* Returns false once the connection has ended. */
static bool receive_more(struct attachment *attachment)
{
	int64_t left = attachment->deadline - clock_steady_ms();
	verify(left > 0 && wait_for_fd(attachment->fd, POLLIN, (int)left), "%s/attach hangs at %zu",
	       attachment->reader->transcript->path, attachment->reader->offset);
	ssize_t got = read(attachment->fd, buf_reserve(&attachment->input, READ_SIZE), READ_SIZE);
	attachment->input.length += (size_t)MAX(got, 0);
	return got > 0;
}

/* A failure shows in the next read. */
static void send_frame(const struct attachment *attachment, enum websocket_opcode opcode,
		       const void *payload, size_t length)
{
	auto_buf struct buf frame = {0};
	websocket_frame_write(&frame, opcode, payload, length);
	fd_write_all(attachment->fd, frame.data, frame.length);
}

static bool upgrade(struct attachment *attachment)
{
	const struct reader *reader = attachment->reader;
	auto_buf struct buf request = {0};
	buf_printf(&request,
		   "GET %s/attach?offset=%zu%s HTTP/1.1\r\nHost: 127.0.0.1\r\n"
		   "Authorization: Bearer %s\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
		   "Sec-WebSocket-Version: 13\r\n"
		   "Sec-WebSocket-Key: c2FuZGJhciB0ZXN0IGtleQ==\r\n\r\n",
		   reader->transcript->path, reader->offset,
		   reader->feed != NULL ? "&writer=feed" : "", door.token);
	fd_write_all(attachment->fd, request.data, request.length);
	const char *head, *end;
	while ((end = strstr(head = buf_text(&attachment->input), "\r\n\r\n")) == NULL)
		if (!receive_more(attachment))
			return false;
	long status = strtol(head + strlen("HTTP/1.1 "), NULL, 10);
	verify(status == 101 || status == 503, "%s/attach: %.500s", reader->transcript->path, head);
	buf_consume(&attachment->input, (size_t)(end + 4 - head));
	return status == 101;
}

/* It often starts before `taken`, as a client that missed an acknowledgement would. */
static void send_feed(const struct attachment *attachment, size_t taken)
{
	struct feed *feed = attachment->reader->feed;
	struct random *random = &attachment->reader->client->random;
	verify(taken <= feed->length, "%s took %zu bytes of %zu",
	       attachment->reader->transcript->path, taken, feed->length);
	feed->was_dropped |= taken < feed->acknowledged;
	for (size_t at = taken - random_below(random, MIN(taken, KIB) + 1); at < feed->length;) {
		size_t length = 1 + random_below(random, feed->length - at);
		auto_buf struct buf message = {0};
		buf_append_u8(&message, 0);
		buf_append_u64(&message, at);
		buf_append(&message, feed->data + at, length);
		send_frame(attachment, OPCODE_BINARY, message.data, message.length);
		at += length;
		random_pause(random, 5);
	}
	static const char eof[] = "{\"type\":\"eof\"}";
	if (feed->closes)
		send_frame(attachment, OPCODE_TEXT, eof, strlen(eof));
}

static void take_text(struct attachment *attachment)
{
	struct reader *reader = attachment->reader;
	auto_json json_t *message = json_loads(buf_text(&attachment->message), 0, NULL);
	const char *type = json_get_text(message, "type", "");
	if (strcmp(type, "hello") == 0) {
		saw_status(reader->transcript, json_object_get(message, "process"));
		if (reader->feed != NULL)
			send_feed(attachment, (size_t)json_get_int(message, "input_offset", -1));
	} else if (reader->feed != NULL && strcmp(type, "input_ack") == 0) {
		reader->feed->acknowledged = (size_t)json_get_int(message, "offset", -1);
	} else if (reader->feed != NULL &&
		   strcmp(json_get_text(message, "code", ""), "conflict") == 0) {
		reader->feed->was_dropped = true;
	} else {
		reader_take_message(reader, type, message);
	}
}

static void take_binary(struct attachment *attachment)
{
	const struct buf *message = &attachment->message;
	verify(message->length > HEADER_SIZE &&
		       (message->data[0] == STDOUT || message->data[0] == STDERR),
	       "%s: a malformed message", attachment->reader->transcript->path);
	reader_take_bytes(attachment->reader, message->data[0], load_u64(message->data + 1),
			  message->data + HEADER_SIZE, message->length - HEADER_SIZE);
	tally(READ_WEBSOCKET);
}

static void take_frame(struct attachment *attachment, const struct websocket_frame *frame)
{
	if (frame->opcode == OPCODE_PING)
		send_frame(attachment, OPCODE_PONG, frame->payload, frame->length);
	if (frame->opcode >= OPCODE_CLOSE)
		return;
	if (frame->opcode != OPCODE_CONTINUATION)
		attachment->is_binary = frame->opcode == OPCODE_BINARY;
	buf_append(&attachment->message, frame->payload, frame->length);
	if (!frame->is_final)
		return;
	(attachment->is_binary ? take_binary : take_text)(attachment);
	buf_consume(&attachment->message, attachment->message.length);
}

void reader_attach(struct reader *reader)
{
	auto_fd int fd = loopback_connect(door.port);
	struct attachment attachment = {reader, fd, .deadline = clock_steady_ms() + STUCK_MS};
	bool is_open = fd >= 0 && upgrade(&attachment);
	while (is_open && !reader->has_ended && reader->offset < reader->goal) {
		struct websocket_frame frame;
		struct error err;
		int found = websocket_frame_read(&attachment.input, 16 * MIB, &frame, &err);
		verify(found >= 0, "%s: %s", reader->transcript->path, err.message);
		if (found == 0) {
			is_open = receive_more(&attachment);
			continue;
		}
		take_frame(&attachment, &frame);
		is_open = frame.opcode != OPCODE_CLOSE;
		buf_consume(&attachment.input, frame.size);
	}
	buf_free(&attachment.input);
	buf_free(&attachment.message);
}
