/* libwebsockets insists on dialling for itself. So it dials a private socket, and this bridge makes
 * its handshake through our HTTP client and then relays the bytes. A WebSocket thus goes wherever
 * HTTP does, reuses an open connection, and can read the body of a refusal. */
#pragma once

#include "base/net/http_client.h"

struct websocket_bridge;

struct websocket_bridge_events {
	/* Connects libwebsockets to the Unix socket at `path`, before returning. */
	int (*connect)(void *context, const char *path, struct error *err);
	/* After either of these, close the bridge. */
	void (*refused)(void *context, int status, const struct buf *body);
	void (*failed)(void *context, const struct error *err);
};

/* Fails if the server says nothing for `silence_ms` while we are reading. When the server closes,
 * libwebsockets sees that after the last byte. */
struct websocket_bridge *websocket_bridge_open(struct http_client *client,
					       const struct http_call_request *request,
					       const struct websocket_bridge_events *events,
					       void *context, struct error *err);
void websocket_bridge_set_reading(struct websocket_bridge *bridge, bool reading);
/* Safe with NULL, and from its own events. */
void websocket_bridge_close(struct websocket_bridge *bridge);
