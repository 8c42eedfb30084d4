/* A WebSocket client, over a connection from an HTTP client. It pings, so that a dead connection
 * fails within seconds. No event comes from inside one of these functions. */
#pragma once

#include "base/net/http_client.h"

struct websocket_client;

struct websocket_client_events {
	void (*message)(void *context, bool binary, const uint8_t *data, size_t length);
	/* After either of these, the client is freed. `err` is as for an HTTP call; a close by the
	 * server is E_UNAVAILABLE. */
	void (*refused)(void *context, int status, const struct buf *body);
	void (*closed)(void *context, const struct error *err);
};

/* `headers` is as for an HTTP call. */
struct websocket_client *websocket_client_open(struct http_client *http, const char *target,
					       const char *headers,
					       const struct websocket_client_events *events,
					       void *context);
/* Queues a copy of one message, once the server has sent one. The owner bounds the queue. */
void websocket_client_send(struct websocket_client *client, bool binary, const struct buf *message);
/* What was already read still arrives, and pings still go out. */
void websocket_client_set_reading(struct websocket_client *client, bool reading);
/* Drops the connection and what is unsent. Safe with NULL, and from `message`. */
void websocket_client_close(struct websocket_client *client);
