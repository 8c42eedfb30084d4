/* For the front door's tests: HTTP/1.1 on a raw socket, and HTTP/2 with its windows in our hands.
 */
#pragma once

#include "tests/support/e2e.h"

#include <nghttp2/nghttp2.h>

/* Reads one reply that has a Content-Length, or no body. */
struct reply *wire_read_reply(struct raw *raw);
/* Sends the text on a new connection, and reads one reply. */
struct reply *wire_ask(const char *request);
/* Checks that the server answers on this connection. */
void wire_assert_alive(struct raw *raw);

struct h2 {
	struct raw *raw;
	nghttp2_session *session;
	bool told_to_go_away;
	uint32_t go_away_code;
};

struct h2_stream {
	int32_t id;
	struct reply reply; /* `text` and `json` are set once the stream is closed */
	bool stalled;       /* its window is not given back */
	size_t unconsumed;
	size_t upload_left;
	bool upload_stays_open;
	bool closed;
	uint32_t reset_code;
};

struct h2 *h2_connect(void);
/* With the token. `headers` is NULL, or names and values in turn. The body is that many "x". */
struct h2_stream *h2_request(struct h2 *h2, const char *method, const char *path,
			     const char *const *headers, size_t body_length);
/* Sends what it can, then waits for bytes from the server and handles them. */
void h2_exchange(struct h2 *h2);
/* Ends any stall, and exchanges until the stream is closed. */
struct reply *h2_finish(struct h2 *h2, struct h2_stream *stream);
