/* Checking an exported audit trail, with no server. */
#pragma once

#include "base/json.h"

/* Gives a verdict like the server's, or NULL if the file cannot be read. `path` may be "-", and
 * `head` NULL. */
json_t *exported_verify(const char *path, const char *head, struct error *err);
