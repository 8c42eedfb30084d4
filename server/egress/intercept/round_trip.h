/* One request inside a connection whose TLS the proxy ends, and its reply. Both are parsed strictly
 * and written anew, so that the host and the proxy cannot see different requests. */
#pragma once

#include "base/net/http_parse.h"
#include "server/egress/intercept/frames.h"
#include "server/egress/intercept/range.h"
#include "sessions/secrets/scope.h"

#define ROUND_TRIP_HEAD_BYTES_MAX (64 * KIB)

/* Who is talking to whom. */
struct parties {
	const char *sandbox, *sandbox_uid;
	struct target target;
	const char *server_name; /* from the client's handshake, if it gave one */
};

enum stage {
	STAGE_HEAD,
	STAGE_BODY,
	STAGE_DONE,
};

/* A zeroed one is ready. */
struct round_trip {
	struct http_reader *request_reader;
	enum stage request_stage;
	struct scoped_request request;
	char *path;
	bool request_chunked;
	bool has_body;
	bool is_old; /* the client speaks HTTP/1.0 */
	bool wants_websocket;
	/* Arrays of secrets' names: those that it got, and those whose rules it does not match. */
	json_t *carried, *withheld;

	struct http_reader *reply_reader;
	enum stage reply_stage;
	bool reply_chunked;
	bool is_interim;
	bool is_upgraded;
	bool is_last; /* on its connection */
	struct redactor redactor;
	struct range range;
	struct frames frames;
};

/* request.c. Consumes `input` up to the request's end. A failure's code gives the status. */
int round_trip_pass_request(struct round_trip *trip, const struct parties *parties,
			    struct buf *input, struct buf *out, struct error *err);
/* Whether it would still get each secret that it got. */
bool round_trip_is_allowed(const struct round_trip *trip, const struct parties *parties);
/* Leaves it zeroed. */
void round_trip_free(struct round_trip *trip);

/* reply.c. The same, once the request's head has passed. */
int round_trip_pass_reply(struct round_trip *trip, struct buf *input, struct buf *out,
			  struct error *err);
/* The host has closed. Returns whether that is the end of a whole reply. */
bool round_trip_close_reply(struct round_trip *trip, struct buf *out);
