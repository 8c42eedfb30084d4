/* The server's side of a WebSocket. It pings, and drops a peer that has gone silent. No callback
 * runs from inside one of these functions. */
#pragma once

#include "server/http/request.h"

#define WEBSOCKET_MESSAGE_MAX (1 * MIB + 64)

enum websocket_close_code {
	WEBSOCKET_NORMAL = 1000,
	WEBSOCKET_GOING_AWAY = 1001,
	WEBSOCKET_TOO_BIG = 1009,
	WEBSOCKET_SERVER_ERROR = 1011,
};

struct websocket;

struct websocket_events {
	/* One whole message. A longer one than WEBSOCKET_MESSAGE_MAX closes the connection. */
	void (*message)(void *context, bool binary, const uint8_t *data, size_t length);
	/* There is room again after websocket_send returned false. */
	void (*writable)(void *context);
	/* The connection is gone, and `socket` with it. */
	void (*closed)(void *context);
};

/* Fails, saying what is missing, unless the request is a valid WebSocket handshake. */
int websocket_check(const struct http_request *request, struct error *err);
/* Finishes a request that passed websocket_check. Messages may be sent at once. */
struct websocket *websocket_accept(struct http_request *request,
				   const struct websocket_events *events, void *context);
/* Sends `prefix` and `data` as one message. Always takes the bytes. Returns false if the caller
 * should wait for `writable`. */
bool websocket_send(struct websocket *socket, bool binary, const void *prefix, size_t prefix_length,
		    const void *data, size_t length);
/* While paused, `message` is not called, and the peer is slowed down. */
void websocket_pause(struct websocket *socket, bool paused);
/* Sends what is queued, then closes. The socket is gone for the caller, and no event follows. */
void websocket_close(struct websocket *socket, enum websocket_close_code code);
