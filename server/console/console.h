/* The web console's files, which clients/web builds. They are public: only the API needs a token.
 */
#pragma once

#include "server/http/request.h"

/* For start-up. Without its files, the server runs with no console. */
void console_load(void);
/* Answers the request if it is for one of those files, and returns whether it was. */
bool console_serve(struct http_request *request);
