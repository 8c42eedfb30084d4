/* server/http/request.h without a connection. */
#pragma once

#include "base/net/http_parse.h"
#include "server/http/request.h"

struct http_request {
	const char *path;
	const char *query;
	struct http_headers headers;

	const struct http_request_events *events;
	void *context;
	bool is_paused;
	bool has_ended;
	struct buf *reply; /* its body and trailers */
};

/* Leaves out an empty one. */
void request_add_header(struct http_request *request, const char *name, const char *value);
