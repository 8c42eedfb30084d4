/* A request that has passed the access checks and matched a route. */
#pragma once

#include "server/http/request.h"
#include "sessions/api.h"
#include "sessions/call.h"

/* Valid only while the route's handler runs. */
struct exchange {
	struct http_request *request;
	const struct api_route *route;
	const struct rpc_method *method; /* for gRPC, in place of a route */
	/* Filled from the route, the query and the headers. */
	struct call_request call;
};

/* Collects a request's body, within the limit on JSON, and parses it. `body` is borrowed. On
 * failure it is NULL and `err` is set; an empty body has neither. If the peer goes away, `request`
 * is NULL. Otherwise the handler has the request again, and must finish or watch it. */
typedef void json_body_fn(void *context, struct http_request *request, json_t *body,
			  const struct error *err);
void read_json_body(struct http_request *request, json_body_fn *done, void *context);

/* For a route that is one call. */
void rest_handle(const struct exchange *exchange);
/* For those that are more. */
void attach_handle(const struct exchange *exchange);
void mcp_http_handle(const struct exchange *exchange);
struct toolset;
/* With other tools than ours, and replies that are always plain JSON. */
void mcp_http_handle_with(const struct exchange *exchange, const struct toolset *toolset);
void env_mcp_handle(const struct exchange *exchange);
void port_handle(const struct exchange *exchange);
void tunnel_handle(const struct exchange *exchange);
void output_handle(const struct exchange *exchange);
