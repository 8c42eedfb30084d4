/* What a server sends to our WebSocket client, and the masking of what the client sends. */
#include "base/net/websocket_client.h"
#include "base/net/websocket_frame.h"
#include "tests/fuzz/host/fake_loop.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#define KEY_HEADER "Sec-WebSocket-Key: "

static const struct http_call_events *call_events;
static char accept_key[32];

struct http_call *http_call_start(struct http_client *client,
				  const struct http_call_request *request,
				  const struct http_call_events *events, void *context)
{
	auto_free char *text =
		mem_printf("%.24s258EAFA5-E914-47DA-95CA-C5AB0DC85B11",
			   strstr(request->headers, KEY_HEADER) + strlen(KEY_HEADER));
	uint8_t digest[SHA_DIGEST_LENGTH];
	SHA1((const uint8_t *)text, strlen(text), digest);
	EVP_EncodeBlock((uint8_t *)accept_key, digest, sizeof digest);
	call_events = events;
	return NULL;
}

void http_call_cancel(struct http_call *call)
{
	CHECK(call == NULL);
}

static void on_message(void *seen, bool binary, const uint8_t *data, size_t length)
{
	buf_printf(seen, "[%d %zu]", binary, length);
	buf_append(seen, data, length);
}

static void on_closed(void *seen, const struct error *err)
{
	buf_append_text(seen, err->message);
}

/* Takes one of the client's frames, and appends its payload. */
static void unmask(struct buf *sent, enum websocket_opcode opcode, struct buf *payload)
{
	CHECK(sent->length >= 6 && sent->data[0] == (0x80 | opcode) && sent->data[1] >= 0x80);
	size_t length = sent->data[1] - 0x80;
	size_t key = length == 126 ? 4 : 2;
	if (length == 126)
		length = (size_t)sent->data[2] << 8 | sent->data[3];
	CHECK(key + 4 + length <= sent->length);
	for (size_t i = 0; i < length; i++)
		buf_append_u8(payload, sent->data[key + 4 + i] ^ sent->data[key + i % 4]);
	buf_consume(sent, key + 4 + length);
}

static void read_frames(struct pieces *pieces, struct buf *seen, const void *context)
{
	static const struct websocket_client_events events = {.message = on_message,
							      .closed = on_closed};
	struct websocket_client *client = websocket_client_open(NULL, "/", "", &events, seen);
	struct http_head head = {.status = 101};
	struct error err;
	http_headers_add(&head.headers, "sec-websocket-accept", accept_key, &err);
	call_events->head(client, &head);
	http_headers_free(&head.headers);
	call_events->upgraded(client, stream_open(-1, NULL, NULL));
	CHECK(stream_present() != NULL);

	for (struct input piece; pieces_next(pieces, &piece);)
		stream_receive(piece);
	while (stream_sent()->length > 0)
		unmask(stream_sent(), OPCODE_PONG, seen);
	if (stream_present() != NULL)
		websocket_client_close(client);
	loop_run_deferred();
}

static void run(struct input input)
{
	check_any_split(input, read_frames, NULL);

	auto_buf struct buf frame = {0};
	auto_buf struct buf payload = {0};
	input.length = MIN(input.length, UINT16_MAX);
	websocket_frame_write(&frame, OPCODE_BINARY, input.data, input.length);
	unmask(&frame, OPCODE_BINARY, &payload);
	CHECK(frame.length == 0 && inputs_equal(input, input_of(&payload)));
}

static const struct input seeds[] = {
	SEED("\x81\2{}\x02\1a\x89\2hi\0\1b\x8a\0\x80\1c\x88\2\3\xe8"),
	SEED("\x82\x7e\0\3abc\x82\x7f\0\0\0\0\0\0\0\2de"),
	{0},
};

FUZZ_TARGET(websocket_client, .run = run, .short_run = 2000, .seeds = seeds)
