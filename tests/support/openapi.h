/* A quick check of replies against the OpenAPI document, sharing no code with the server's own. */
#pragma once

#include <jansson.h>

/* Fails the test unless the document allows this status, and this body if it is JSON. A route that
 * is not in the document must give an error. */
void openapi_check_reply(const char *method, const char *path, int status, json_t *body);
