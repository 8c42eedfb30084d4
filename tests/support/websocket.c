#include "tests/support/websocket.h"

#include "tests/support/wait.h"

#define MESSAGE_HEADER_SIZE 9
#define MASKED 0x80

struct ws *ws_open(const char *path)
{
	struct ws *ws = scratch_alloc(sizeof *ws);
	ws->raw = raw_connect();
	raw_send_head(ws->raw, "GET", path,
		      "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
		      "Sec-WebSocket-Key: c2FuZGJhciB0ZXN0IGtleQ==\r\n");
	const char *head = raw_read_through(ws->raw, "\r\n\r\n");
	require(strstr(head, "HTTP/1.1 101") == head, "%s%s", head, buf_text(&ws->raw->input));
	return ws;
}

void ws_send_frame(struct ws *ws, int first_byte, const void *payload, size_t length)
{
	static const uint8_t mask[] = {0x5a, 0x01, 0xc3, 0x7e};
	auto_buf struct buf frame = {0};
	buf_append_u8(&frame, first_byte);
	if (length < 126) {
		buf_append_u8(&frame, MASKED | length);
	} else if (length <= UINT16_MAX) {
		buf_append(&frame, (uint8_t[]){MASKED | 126, length >> 8, length & 0xff}, 3);
	} else {
		buf_append_u8(&frame, MASKED | 127);
		buf_append_u64(&frame, length);
	}
	buf_append(&frame, mask, sizeof mask);
	uint8_t *masked = buf_reserve(&frame, length);
	for (size_t i = 0; i < length; i++)
		masked[i] = ((const uint8_t *)payload)[i] ^ mask[i % sizeof mask];
	raw_send(ws->raw, frame.data, frame.length + length);
}

void ws_send_text(struct ws *ws, const char *message)
{
	ws_send_frame(ws, WS_FINAL | WS_TEXT, message, strlen(message));
}

void ws_send_input(struct ws *ws, uint64_t offset, const void *data, size_t length)
{
	auto_buf struct buf message = {0};
	buf_append_u8(&message, 0);
	buf_append_u64(&message, offset);
	buf_append(&message, data, length);
	ws_send_frame(ws, WS_FINAL | WS_BINARY, message.data, message.length);
}

/* Waits for a whole frame at the start of the input. Returns false if the connection ends. */
static bool fill_frame(struct raw *raw, size_t *header_size, size_t *length)
{
	if (!raw_fill(raw, 2))
		return false;
	*length = raw->input.data[1];
	require(*length < MASKED, "a server's frames have no mask");
	*header_size = *length == 127 ? 10 : *length == 126 ? 4 : 2;
	if (!raw_fill(raw, *header_size))
		return false;
	if (*length == 127)
		*length = load_u64(raw->input.data + 2);
	else if (*length == 126)
		*length = load_u32(raw->input.data) & UINT16_MAX;
	return raw_fill(raw, *header_size + *length);
}

/* Fills `payload`, and returns the message's opcode. */
static enum ws_opcode receive_message(struct ws *ws)
{
	int64_t deadline = clock_steady_ms() + PATIENCE_MS;
	enum ws_opcode kind = WS_CONTINUATION;
	buf_consume(&ws->payload, ws->payload.length);
	for (size_t header_size, length; fill_frame(ws->raw, &header_size, &length);) {
		require(clock_steady_ms() < deadline, "no message came");
		uint8_t first_byte = ws->raw->input.data[0];
		enum ws_opcode opcode = first_byte & 0x0f;
		const uint8_t *payload = ws->raw->input.data + header_size;
		if (opcode == WS_PING || opcode == WS_CLOSE)
			ws_send_frame(ws, WS_FINAL | (opcode == WS_PING ? WS_PONG : WS_CLOSE),
				      payload, length);
		if (opcode == WS_CLOSE && length >= 2)
			ws->close_code = payload[0] << 8 | payload[1];
		if (opcode < WS_CLOSE)
			buf_append(&ws->payload, payload, length);
		buf_consume(&ws->raw->input, header_size + length);
		if (opcode == WS_PING || opcode == WS_PONG)
			continue;
		kind = opcode == WS_CONTINUATION ? kind : opcode;
		if (first_byte & WS_FINAL)
			return kind;
	}
	return WS_CLOSE;
}

const char *ws_receive(struct ws *ws)
{
	enum ws_opcode kind = receive_message(ws);
	ws->json = NULL;
	ws->length = 0;
	if (kind == WS_CLOSE)
		return ws->type = "closed";
	if (kind == WS_TEXT) {
		ws->json = scratch_json(json_loads(buf_text(&ws->payload), JSON_ALLOW_NUL, NULL));
		ws->type = json_get_text(ws->json, "type", NULL);
		require(ws->type != NULL, "%.500s", buf_text(&ws->payload));
		return ws->type;
	}
	require(kind == WS_BINARY && ws->payload.length >= MESSAGE_HEADER_SIZE);
	ws->channel = ws->payload.data[0];
	ws->offset = load_u64(ws->payload.data + 1);
	ws->data = ws->payload.data + MESSAGE_HEADER_SIZE;
	ws->length = ws->payload.length - MESSAGE_HEADER_SIZE;
	return ws->type = "output";
}

json_t *ws_receive_until(struct ws *ws, const char *type, struct buf *output)
{
	for (;;) {
		ws_receive(ws);
		if (output != NULL && ws->length > 0)
			buf_append(output, ws->data, ws->length);
		if (strcmp(ws->type, type) == 0)
			return ws->json;
		require(strcmp(ws->type, "closed") != 0 && strcmp(ws->type, "error") != 0,
			"waiting for %s, got %s: %s", type, ws->type, text_of_json(ws->json));
	}
}

void ws_cut(struct ws *ws)
{
	raw_close(ws->raw);
	buf_free(&ws->payload);
}
