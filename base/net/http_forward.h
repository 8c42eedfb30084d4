/* What a proxy does to the messages that it passes on. */
#pragma once

#include "base/net/http_parse.h"

/* In a list of words with commas or spaces between them, which may be NULL. Ignores case. */
bool http_list_has(const char *list, const char *name);
/* Whether the header concerns only one connection, or the framing of the body. */
bool http_is_hop_header(const struct http_headers *headers, const char *name);
/* Appends a request's headers, but for those and the list `withheld`, and
 * then its framing and the empty line. The connection will close after the reply, unless the
 * request asks for a WebSocket and "upgrade" is not withheld. */
void http_forward_headers(struct buf *out, const struct http_headers *headers, const char *withheld,
			  bool chunked);
/* A `length` of 0 ends a chunked body. */
void http_forward_body(struct buf *out, const void *data, size_t length, bool chunked);
