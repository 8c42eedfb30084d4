/* A strict HTTP/1.1 parser for requests and responses, over llhttp or http-parser. The caller
 * pulls: to pause, stop calling. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define HTTP_HEADERS_MAX 256

struct http_field {
	char *name; /* in lower case */
	struct buf value;
};

/* A zeroed one is empty and ready. */
struct http_headers {
	struct http_field *items;
	size_t count;
};

/* Joins a repeated name's values, except those of Set-Cookie. Fails beyond HTTP_HEADERS_MAX
 * different names. */
int http_headers_add(struct http_headers *headers, const char *name, const char *value,
		     struct error *err);
/* `name` is in lower case. NULL if there is none. */
const char *http_headers_get(const struct http_headers *headers, const char *name);
void http_headers_free(struct http_headers *headers);

struct http_head {
	const char *method; /* of a request; a static string */
	struct buf target;  /* of a request */
	int status;         /* of a response */
	int minor_version;
	bool keep_alive;
	struct http_headers headers;
};

enum http_message_kind {
	HTTP_PARSE_REQUESTS,
	HTTP_PARSE_RESPONSES,
	HTTP_PARSE_RESPONSES_TO_HEAD, /* they have no body, whatever their headers say */
};

enum http_parsed {
	HTTP_PARSED_ERROR = -1, /* the parser is of no more use */
	HTTP_PARSED_NEED_MORE,  /* the input is empty */
	HTTP_PARSED_HEAD,
	HTTP_PARSED_END, /* follows every head, also that of a 1xx response */
};

struct http_reader;

/* `head_bytes_max` also bounds a chunk's size line, and the trailers, which are ignored. */
struct http_reader *http_reader_new(enum http_message_kind kind, size_t head_bytes_max);
/* Safe with NULL. */
void http_reader_free(struct http_reader *reader);

/* Consumes `input` up to the next event. Whatever it returns, it may have appended bytes of the
 * body to `body`. After an upgrade's HTTP_PARSED_END, `input` holds the new protocol's bytes. */
enum http_parsed http_parse(struct http_reader *reader, struct buf *input, struct buf *body,
			    struct error *err);
/* Call when the peer has closed, in place of the next http_parse. Returns whether that completes
 * a response whose body had no declared end. */
bool http_parse_close(struct http_reader *reader);
/* Valid from HTTP_PARSED_HEAD until the first http_parse after HTTP_PARSED_END. The caller may
 * move `target` and `headers` out. */
struct http_head *http_reader_head(struct http_reader *reader);
