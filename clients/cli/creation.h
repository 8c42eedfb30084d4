#pragma once

#include "clients/cli/api.h"

/* Creates the sandbox that `body` defines and names, and returns it. However long its image takes,
 * this waits, and shows the progress on standard error. Not for callbacks. */
json_t *create_sandbox(struct endpoint *endpoint, const json_t *body, struct error *err);
