/* What an SDK is handed for one sandbox: its caller's own token and that sandbox's name, sealed
 * with a key in the state directory. So it needs no record, and ends when the caller's token does.
 */
#pragma once

#include "server/e2b/errand.h"

/* For errand->sandbox. NULL if OpenSSL fails. */
json_t *access_token_make(const struct errand *errand);

/* The token of a request to the control plane, or NULL. */
const char *access_token_api_key(const struct http_request *request);
/* For a request into a sandbox, which may also carry an ordinary token. */
int access_token_identify(const struct http_request *request, const char *sandbox,
			  struct caller *caller, struct error *err);
