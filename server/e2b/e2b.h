/* The API that E2B's SDKs speak, as a translation into calls. docs/e2b.md has the mapping. */
#pragma once

#include "server/http/request.h"

/* For start-up. Reads the key that seals access tokens, making one if there is none. */
int e2b_load_key(struct error *err);

bool e2b_claims(const struct http_request *request);
void e2b_handle(struct http_request *request);
