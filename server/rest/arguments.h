/* From the parts of an HTTP request to a call's arguments. */
#pragma once

#include "server/http/request.h"
#include "sessions/api.h"

/* Adds the route's parameters from the path, the query and the headers. */
int arguments_from_request(const struct api_route *route, const struct http_request *request,
			   json_t *args, struct error *err);
/* Adds the members of a JSON body. */
int arguments_from_body(const struct api_route *route, json_t *body, json_t *args,
			struct error *err);
