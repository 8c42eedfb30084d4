/* What a program says to the proxy: CONNECT, or one plain HTTP request with a whole URL. */
#pragma once

#include "base/net/http_parse.h"
#include "sessions/network/rules.h"

#define PROXY_TUNNEL_OPEN "HTTP/1.1 200 Connection established\r\n\r\n"

/* A zeroed one is ready. */
struct proxy_request {
	struct target target;
	bool is_tunnel;

	struct http_reader *reader;
	struct buf head; /* from the version on */
	const char *method;
	char *authority;
	char *path;
	bool chunked;
	bool complete;
};

/* Consumes the head. Returns 1 once it is whole, or 0 if more is needed. */
int proxy_request_read(struct proxy_request *request, struct buf *input, struct error *err);
/* These give the plain request as the far side should get it. Whatever follows it is dropped, since
 * a second request would not have been checked; the second then returns -1, as for a malformed
 * body. */
void proxy_request_pass_head(const struct proxy_request *request, bool to_proxy, struct buf *out);
int proxy_request_pass_body(struct proxy_request *request, const void *data, size_t length,
			    struct buf *out);
/* A whole response that says why it failed. */
void proxy_explain(const struct target *wanted, const char *sandbox, const struct error *err,
		   struct buf *out);
void proxy_request_free(struct proxy_request *request);
