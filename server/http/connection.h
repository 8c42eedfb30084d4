/* Private to server/http: an accepted connection, and the protocols that it can speak.
 *
 * Whatever happens (bytes arrive, a handler writes, time passes) only changes state and wakes the
 * connection. Its protocol's `serve` then does all that has become possible. Handlers are called,
 * and requests are freed, only from `serve` and `release`. */
#pragma once

#include "base/net/stream.h"
#include "server/http/server.h"

#include <sys/queue.h>

/* Nothing more is moved into a stream's input or output while it holds this much. */
#define CONNECTION_BUFFER_FULL (256 * KIB)

struct connection;

struct protocol {
	void (*serve)(struct connection *connection);
	/* Tells the handlers that are still at work, and frees `state`. */
	void (*release)(void *state);
};

enum connection_phase {
	CONNECTION_SERVING,
	CONNECTION_FLUSHING,
	CONNECTION_LINGERING,
	CONNECTION_CLOSED,
};

struct connection {
	const struct http_settings *settings;
	struct stream *stream;     /* NULL while libwebsockets has the socket */
	struct tls_bridge *bridge; /* under a WebSocket over TLS */
	const struct protocol *protocol;
	void *state;
	int64_t now_ms; /* as of this round of `serve` */
	int64_t opened_ms;
	bool is_tls;
	bool lacks_tls; /* on a port that wants it; served only to be told so */
	bool local;
	bool from_owner;
	bool over_limit; /* accepted only to be told so */
	bool stopping;   /* to take no more requests */
	bool input_ended;

	/* The rest belongs to connection.c. */
	LIST_ENTRY(connection) entry;
	enum connection_phase phase;
	struct timer *timer;
	int64_t output_moved_ms;
	int64_t linger_started_ms;
	int64_t next_deadline_ms;
	uint64_t linger_ms;
	bool wake_deferred;
};

/* Takes `fd`. */
void connection_open(const struct http_settings *settings, int fd, bool local);
/* False while so many connections are being turned away that more should wait. */
bool connections_have_room(void);
/* Asks every connection to end, and calls `done` when none is left. */
void connections_stop(uint64_t grace_ms, loop_fn *done, void *context);

/* Has `serve` called before the loop next sleeps. */
void connection_wake(struct connection *connection);

/* The rest are for `serve`. */

/* Whether `limit_ms` has passed since `since_ms`. If not, `serve` is called again when it has. */
bool connection_is_overdue(struct connection *connection, int64_t since_ms, uint64_t limit_ms);
/* Releases the present protocol, so return right after it. */
void connection_switch(struct connection *connection, const struct protocol *protocol, void *state);
/* Gives the connection a socket again, after stream_detach. */
void connection_attach(struct connection *connection, int fd);
/* Sends what is queued, then discards input until the peer closes or `linger_ms` has passed:
 * closing with unread input would reset the connection, and the peer could lose our last words. */
void connection_finish(struct connection *connection, uint64_t linger_ms);
void connection_drop(struct connection *connection);

/* Each switches the connection to its protocol. */
void tls_handshake_start(struct connection *connection);
void http1_start(struct connection *connection);
void http2_start(struct connection *connection);

struct websocket;

void websocket_start(struct connection *connection, struct websocket *socket);
/* For a socket that was accepted but will never start. */
void websocket_abandon(struct websocket *socket);
