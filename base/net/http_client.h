/* An HTTP/1.1 client. Calls run side by side, each on a connection of its own, which is kept for
 * the next. No event comes from inside one of these functions. */
#pragma once

#include "base/net/http_parse.h"
#include "base/net/stream.h"

struct http_client;
struct http_call;
struct ssl_ctx_st;

/* Gives a connected, non-blocking socket. It may block, and runs on several threads at once. */
typedef int http_dial_fn(void *context, struct error *err);

/* The client lasts as long as the program. A call gives up on a dial after `dial_timeout_ms`. */
struct http_client *http_client_new(http_dial_fn *dial, void *context, uint64_t dial_timeout_ms);
/* Speaks TLS, and sends nothing to a server that has not proved to be `host`. `advice` ends the
 * message about one that has not. All three must stay valid. */
void http_client_use_tls(struct http_client *client, struct ssl_ctx_st *context, const char *host,
			 const char *advice);

struct http_call_request {
	const char *method; /* not HEAD */
	const char *target;
	const char *headers;    /* whole lines, Host among them, each ending in CR LF */
	const struct buf *body; /* optional; copied */
	bool streams_body;      /* instead, the body follows through http_call_write */
	uint64_t silence_ms;    /* fail when nothing has moved for this long, except while paused */
};

struct http_call_events {
	void (*head)(void *context, const struct http_head *head);
	void (*body)(void *context, const uint8_t *data, size_t length);
	/* For a streamed body: the backlog has shrunk. */
	void (*sent)(void *context);
	/* For a request to upgrade: in place of `done` after a 101. Takes the stream. */
	void (*upgraded)(void *context, struct stream *stream);
	/* The call is over and freed. `err` is NULL after a whole response of any status,
	 * E_UNAVAILABLE or E_TIMEOUT if the connection failed, or else the dial's, TLS's or the
	 * parser's. */
	void (*done)(void *context, const struct error *err);
};

struct http_call *http_call_start(struct http_client *client,
				  const struct http_call_request *request,
				  const struct http_call_events *events, void *context);
/* Sends more of a streamed body. A length of 0 ends it. */
void http_call_write(struct http_call *call, const void *data, size_t length);
/* Bytes not yet sent. The owner bounds them. */
size_t http_call_backlog(const struct http_call *call);
/* Call after `head`. What was already read still arrives. */
void http_call_set_reading(struct http_call *call, bool reading);
/* No event follows. Safe with NULL, and from the call's own events. */
void http_call_cancel(struct http_call *call);
