/* The front door: a port and a Unix socket, each serving HTTP/1.1, HTTP/2 and WebSocket. */
#pragma once

#include "base/net/loop.h"
#include "server/http/request.h"

struct http_settings {
	/* Called when a request's head is complete. */
	void (*handler)(struct http_request *request);
	size_t header_bytes_max;
	size_t connections_max;
	/* For a request's whole head, and for each silence in a body that we are waiting for. */
	uint64_t read_timeout_ms;
	/* For a connection with no request, and for a peer that takes none of a waiting reply. */
	uint64_t idle_timeout_ms;
	/* A WebSocket is pinged after this much silence, and dropped after three times as much. */
	uint64_t ping_interval_ms;
};

/* Read-only outside server/http. */
extern struct http_statistics {
	size_t connections;
	uint64_t unauthorized; /* errors of E_UNAUTHORIZED that were sent */
	uint64_t tls_failures;
} http_statistics;

/* Starts accepting on two listening sockets, and takes them. `settings` must stay valid. */
int http_server_start(const struct http_settings *settings, int tcp_fd, int unix_fd,
		      struct error *err);
/* Stops accepting, closes idle connections and WebSockets (1001), gives requests `grace_ms` to
 * finish, aborts the rest, and calls `done` when no connection is left. */
void http_server_stop(uint64_t grace_ms, loop_fn *done, void *context);

/* Opens a listening socket on "HOST:PORT" or "[V6]:PORT"; port 0 picks a free one. */
struct tcp_listener {
	int fd;
	bool loopback;
	char address[64]; /* numeric, in the same form, with the real port */
};
int tcp_listen(const char *address, struct tcp_listener *listener, struct error *err);
