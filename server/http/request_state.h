/* Private to server/http: a request as the protocols see it. They put in its head and body, and
 * take out the reply that its handler has queued. */
#pragma once

#include "base/net/http_parse.h"
#include "server/http/connection.h"

/* http_write returns false while this much is queued. */
#define REPLY_BUFFER_FULL (128 * KIB)
/* After an early reply, this much more of the body is discarded before the peer is cut off. */
#define UNWANTED_BODY_MAX (1 * MIB)

enum reply_state {
	REPLY_OPEN,
	REPLY_COMPLETE,
	REPLY_BROKEN,
};

struct reply {
	enum reply_state state; /* the handler has the request for as long as this is open */
	int status;             /* 0 until http_begin */
	struct buf headers;     /* name, NUL, value, NUL, and so on */
	struct buf trailers;    /* the same */
	bool has_body;
	int64_t length;
	uint64_t written;
	struct buf output;
	int64_t output_moved_ms;
	bool owes_writable;
};

struct http_request {
	struct connection *connection;
	const char *version; /* "1.0", "1.1" or "2" */
	int64_t started_ms;
	struct buf method;
	struct buf target;
	struct buf authority; /* overrides the Host header */
	struct http_headers headers;
	char *path;
	const char *query;

	const struct http_request_events *events;
	void *context;
	struct buf body; /* received, and not yet given to the handler */
	bool body_complete;
	bool body_end_told;
	bool body_paused;
	bool body_awaited;
	bool silence_allowed;
	int64_t body_heard_ms;
	bool awaits_continue;

	size_t *account;
	size_t charged;

	http_error_fn *translate_error;
	struct reply reply;
	struct large_reply *large_reply;
	struct websocket *upgrade;
	bool is_tunnel;
	bool owes_half_close;
};

struct http_request *request_new(struct connection *connection, const char *version);
/* Tells the handler, if it is still at work. Safe with NULL. */
void request_free(struct http_request *request);
/* Once the head is complete: calls the handler, or refuses the request. */
void request_dispatch(struct http_request *request);
/* Gives the handler the events that are due. Returns how much of the body that used up. */
size_t request_deliver(struct http_request *request);
/* Whether to send "100 Continue" now. True at most once. */
bool request_take_continue(struct http_request *request);
/* Call in every round of `serve`. Fails the request if its body has stalled, and says so. */
bool request_check_body_deadline(struct http_request *request);
/* Takes the request from its handler. The peer gets the error, unless a reply has begun. */
void request_fail(struct http_request *request, const struct error *err);

/* Counts a large reply among those that wait for their peers. When they hold too much
 * memory together, those whose peers have been idle longest are broken off. */
void large_reply_track(struct http_request *request);
void large_reply_forget(struct http_request *request);

void reply_free(struct reply *reply);
void reply_error_as(struct http_request *request, int status, const struct error *err);

struct reply_header {
	const char *name;
	const char *value;
};

/* Steps to the next of a reply's headers or trailers, from a zeroed one. False at the end. */
bool reply_next_header(const struct buf *headers, struct reply_header *header);
