/* One gRPC call, as its method sees it. */
#pragma once

#include "server/grpc/status.h"
#include "sessions/access/access.h"

#include <protobuf-c/protobuf-c.h>

struct rpc;

typedef void rpc_fn(struct rpc *rpc);

struct rpc {
	struct caller caller;
	/* The request, of the method's type. Its strings are UTF-8 and were not cut by a NUL. In a
	 * client stream it lasts until rpc_next, and is NULL when the stream has ended. */
	void *message;

	/* The method's own, all optional. `release` runs when the call ends, however it does.
	 * `state` is freed later, as the rpc is, so both can be used until the present callback
	 * returns. */
	void *state;
	rpc_fn *release;
	rpc_fn *writable; /* there is room again after rpc_send returned false */

	/* The rest is for rpc.c and receive.c. */
	const struct rpc_method *method;
	struct http_request *request; /* NULL once the call has ended */
	struct timer *deadline;
	struct access_watch watch;
	bool reply_begun;
	struct buf input;
	size_t charged;
	bool input_ended;
	bool busy; /* the method has not asked for the next message */
	bool delivering;
};

/* NULL if there is none. */
const char *rpc_metadata(const struct rpc *rpc, const char *name);
/* In a client stream: runs the method again, for the next message or for the end. */
void rpc_next(struct rpc *rpc);
/* Always takes the message. Returns false if the method should wait for `writable`. */
bool rpc_send(struct rpc *rpc, const ProtobufCMessage *message);

/* These end the call. After that, sending and ending do nothing. */
void rpc_succeed(struct rpc *rpc);
/* Sends the message, and succeeds. */
void rpc_reply(struct rpc *rpc, const ProtobufCMessage *message);
void rpc_refuse(struct rpc *rpc, enum grpc_status status, const char *format, ...) PRINTF(3, 4);
void rpc_fail(struct rpc *rpc, const struct error *err);
