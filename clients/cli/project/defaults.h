/* How a repository's own sandbox is created, whichever command comes first: what the latest
 * `sandbar setup` was given. They are in the git directory, which neither a clone nor `apply`
 * writes. */
#pragma once

#include "base/json.h"

/* Adds to the body of a create what it does not say itself. */
int defaults_read(const char *top, json_t *body, struct error *err);
/* Takes such a body. An empty one removes the file. */
int defaults_write(const char *top, const json_t *body, struct error *err);
