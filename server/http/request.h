/* One HTTP exchange, the same over HTTP/1.1 and HTTP/2. No callback runs from inside one of these
 * functions. */
#pragma once

#include "base/error.h"

#include <jansson.h>

struct http_headers;
struct http_request;

struct http_request_events {
	/* A piece of the request's body, at most 256 KiB. NULL discards the body. */
	void (*body)(void *context, const uint8_t *data, size_t length);
	/* Optional: the body is complete. Also called for a request that has none. */
	void (*body_end)(void *context);
	/* Optional: there is room again after http_write returned false. */
	void (*writable)(void *context);
	/* The peer went away, or broke the protocol or a deadline. The request is gone. */
	void (*aborted)(void *context);
};

const char *http_method(const struct http_request *request);
/* Both still percent-encoded. The query has no "?", and is empty if there is none. */
const char *http_path(const struct http_request *request);
const char *http_query(const struct http_request *request);
/* `name` is in lower case. Repeated headers are joined with ", ". HTTP/2's :authority is "host". */
const char *http_header(const struct http_request *request, const char *name);
const struct http_headers *http_all_headers(const struct http_request *request);
bool http_is_tls(const struct http_request *request);
/* Whether the request came over the Unix socket, and whether from our own uid or root. */
bool http_is_local(const struct http_request *request);
bool http_is_from_owner(const struct http_request *request);
/* The peer's IP address, or "local". The caller frees it. */
char *http_peer_address(const struct http_request *request);

/* A handler that does not finish the request at once must call this before it returns. A client
 * that sent Expect: 100-continue is told to go on when its body is first wanted. */
void http_watch(struct http_request *request, const struct http_request_events *events,
		void *context);
/* While paused, neither `body` nor `body_end` is called, and the peer is slowed down. */
void http_pause_body(struct http_request *request, bool paused);

/* While allowed, the body may stay silent for longer than the read timeout. */
void http_allow_silence(struct http_request *request, bool allowed);

/* For a protocol with errors of its own: `reply` finishes a request whose reply has not begun, in
 * place of http_reply_error's JSON. */
typedef void http_error_fn(struct http_request *request, const struct error *err);
void http_translate_errors(struct http_request *request, http_error_fn *reply);

/* Adds `bytes` to `*account` for as long as the request lasts. At most once. */
void http_charge(struct http_request *request, size_t *account, size_t bytes);

/* Empty for a status that we never send ourselves. */
const char *http_reason_phrase(int status);
/* Before http_begin. Control characters in the value are replaced. */
void http_set_header(struct http_request *request, const char *name, const char *format, ...)
	PRINTF(3, 4);
/* Sends the head of the reply. `content_type` may be NULL; `length` is -1 if it is not known. */
void http_begin(struct http_request *request, int status, const char *content_type, int64_t length);
/* Always takes the bytes. Returns false if the handler should wait for `writable`. */
bool http_write(struct http_request *request, const void *data, size_t length);

/* Only HTTP/2 does. Set them before http_end. If the reply is empty and its head is not sent yet,
 * they go with the head. `value` is printable ASCII. */
bool http_takes_trailers(const struct http_request *request);
void http_set_trailer(struct http_request *request, const char *name, const char *value);

/* Instead of http_begin, for a request with an Upgrade header. From then on the request's body and
 * the reply's are the connection's bare bytes, and `body_end` comes again when the peer's end. */
void http_begin_tunnel(struct http_request *request, const char *protocol);
bool http_is_tunnel(const struct http_request *request);
/* Ends our direction of a tunnel, once all that was written is sent. */
void http_half_close(struct http_request *request);

/* Each function below finishes the request: it is gone for the handler, and no event follows. The
 * rest of its body is discarded. */

void http_end(struct http_request *request);
/* Sends what was written and then breaks the reply off, so that the peer sees it is incomplete. */
void http_abort(struct http_request *request);
void http_reply(struct http_request *request, int status, const char *content_type,
		const void *body, size_t length);
void http_reply_json(struct http_request *request, int status, const json_t *body);
/* {"error": {...}}, with the status that fits the code. */
void http_reply_error(struct http_request *request, const struct error *err);
