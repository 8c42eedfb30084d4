/* A small blocking WebSocket client for the attach route. It answers pings while it receives. */
#pragma once

#include "tests/support/raw.h"

enum ws_opcode {
	WS_CONTINUATION = 0,
	WS_TEXT = 1,
	WS_BINARY = 2,
	WS_CLOSE = 8,
	WS_PING = 9,
	WS_PONG = 10,
};

#define WS_FINAL 0x80

struct ws {
	struct raw *raw;
	/* The last message received. */
	struct buf payload;
	const char *type; /* "output" if it is binary, "closed" after the end, else its own type */
	json_t *json;     /* of a text message */
	int channel;      /* these four are of a binary message */
	uint64_t offset;
	const uint8_t *data;
	size_t length;
	int close_code; /* 0 if the connection ended with no close frame */
};

/* Fails the test unless the server upgrades. */
struct ws *ws_open(const char *path);
/* Receives one message, and returns its type. */
const char *ws_receive(struct ws *ws);
/* Receives up to a message of this type, and returns its JSON. The output on the way is added to
 * `output`, which may be NULL. An error or the end, unless asked for, fails the test. */
json_t *ws_receive_until(struct ws *ws, const char *type, struct buf *output);

/* `first_byte` is an opcode, usually with WS_FINAL. */
void ws_send_frame(struct ws *ws, int first_byte, const void *payload, size_t length);
void ws_send_text(struct ws *ws, const char *message);
void ws_send_input(struct ws *ws, uint64_t offset, const void *data, size_t length);
/* Drops the connection with no goodbye. */
void ws_cut(struct ws *ws);
