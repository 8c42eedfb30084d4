#pragma once

#include "server/http/request.h"

/* Checks a request's access, finds its route in the OpenAPI document, and hands it on. */
void router_handle(struct http_request *request);
