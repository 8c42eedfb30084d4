/* Who a request is from, and whether it may come in at all. */
#pragma once

#include "server/http/request.h"
#include "sessions/call.h"

/* Reads the operator's token from the state directory, making one at the first start. */
int token_load(struct error *err);
/* A request with no credentials is anonymous; one with wrong credentials fails. */
int token_identify(const struct http_request *request, struct caller *caller, struct error *err);
/* The same, for a protocol that has its token elsewhere than in Authorization. It may be NULL. */
int token_identify_text(const struct http_request *request, const char *token,
			struct caller *caller, struct error *err);

/* Refuses a Host or an Origin that shows the request to come from somebody else's web page. */
int origin_check(const struct http_request *request, struct error *err);
