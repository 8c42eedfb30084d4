/* gRPC, as the router sees it. */
#pragma once

#include "server/http/request.h"
#include "sessions/call.h"

struct rpc_method;

/* Whether the request is a gRPC call. If so, http_reply_error gives it a gRPC status from now on.
 */
bool grpc_claim(struct http_request *request);
const struct rpc_method *grpc_find_method(const struct http_request *request, struct error *err);
/* Whether it needs no token. */
bool grpc_is_public(const struct rpc_method *method);
/* The operation that the method stands for, for the tenant's rate. */
const char *grpc_operation(const struct rpc_method *method);
/* For a request that has been admitted. */
void grpc_handle(struct http_request *request, const struct rpc_method *method,
		 const struct caller *caller);
