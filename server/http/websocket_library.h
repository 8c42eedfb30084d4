/* Private to server/http: libwebsockets, as a guest on our loop. It gets a socket only after we
 * have parsed and accepted the upgrade request. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/net/loop.h"

#include <libwebsockets.h>

int websocket_library_start(size_t connections_max, struct error *err);
void websocket_library_stop(loop_fn *done, void *context);

struct http_request;
struct websocket;

/* The handshake, reduced to what the library needs, so that its own limits never matter. */
struct websocket_handshake {
	struct buf request;
	struct buf reply_headers;
};

void websocket_handshake_prepare(struct websocket_handshake *handshake,
				 struct http_request *request);
void websocket_handshake_free(struct websocket_handshake *handshake);

/* Takes `fd`, and answers the handshake. If that works, websocket_on_open is called before this
 * returns. */
void websocket_library_adopt(int fd, const struct websocket_handshake *handshake,
			     struct websocket *socket);
/* Cuts the connection. No call about it follows. */
void websocket_library_drop(struct lws *wire);
void websocket_library_set_reading(struct lws *wire, bool reading);

/* What the library reports to websocket.c. */
void websocket_on_open(struct websocket *socket, struct lws *wire);
void websocket_on_fragment(struct websocket *socket, const void *data, size_t length);
void websocket_on_pong(struct websocket *socket, const uint8_t *data, size_t length);
/* Returns -1 to close. */
int websocket_on_writable(struct websocket *socket);
void websocket_on_closed(struct websocket *socket);
