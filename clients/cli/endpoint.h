/* Which server we talk to, and the one place that dials it. */
#pragma once

#include "base/net/http_client.h"

#include <stdatomic.h>

struct endpoint {
	struct http_client *http;
	/* Of the local server; NULL if SANDBAR_URL names one. */
	char *state_directory;
	bool starts_no_server;
	const char *url;
	struct tunnel *tunnel; /* for ssh:// */
	char *host;
	char *port;
	char *path_prefix;
	char *headers;
	/* How long to keep trying a server that has gone away. */
	int64_t reconnect_ms;
	bool reconnect_is_chosen; /* by the user */
	atomic_bool has_connected;
	bool has_answered;
};

/* Reads the environment. Nothing is dialled or started before the first call. */
int endpoint_open(struct endpoint *endpoint, struct error *err);
/* The caller frees these. `uid` pins the request to a sandbox, unless it is NULL. */
char *endpoint_target(const struct endpoint *endpoint, const char *path);
char *endpoint_headers(const struct endpoint *endpoint, const char *uid);
/* Turns a response that is not a success into an error. Returns -1. */
int endpoint_refusal(struct endpoint *endpoint, int status, const struct buf *body,
		     struct error *err);
