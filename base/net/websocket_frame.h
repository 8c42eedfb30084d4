/* WebSocket frames (RFC 6455) as a client writes and reads them. libwebsockets' client parses a
 * payload byte by byte, which takes ten times the rest of the work. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum websocket_opcode {
	OPCODE_CONTINUATION = 0,
	OPCODE_TEXT = 1,
	OPCODE_BINARY = 2,
	OPCODE_CLOSE = 8,
	OPCODE_PING = 9,
	OPCODE_PONG = 10,
};

struct websocket_frame {
	enum websocket_opcode opcode;
	bool is_final;
	const uint8_t *payload; /* inside the input */
	size_t length;
	size_t size; /* with the header */
};

/* Appends one whole, masked message. */
void websocket_frame_write(struct buf *out, enum websocket_opcode opcode, const uint8_t *payload,
			   size_t length);
/* Reads the frame at the start of `input`, consuming nothing. Returns 1, or 0 if it is not all
 * there yet, or -1. */
int websocket_frame_read(const struct buf *input, size_t length_max, struct websocket_frame *frame,
			 struct error *err);
