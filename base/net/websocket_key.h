/* The key of a WebSocket handshake. It guards nothing, and is worked out here so that attaching
 * does not load OpenSSL. */
#pragma once

struct websocket_key {
	char key[25];    /* for Sec-WebSocket-Key */
	char accept[29]; /* the Sec-WebSocket-Accept that answers it */
};

struct websocket_key websocket_key_new(void);
