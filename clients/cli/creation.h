#pragma once

#include "clients/cli/api.h"

/* For a change that copies or removes a sandbox's files, and says nothing meanwhile. */
#define SLOW_CHANGE_SILENCE_MS (5 * 60 * 1000)

/* Creates the sandbox that `body` defines and names, and returns it. However long its image takes,
 * this waits, and shows the progress on standard error. Not for callbacks. */
json_t *create_sandbox(struct endpoint *endpoint, const json_t *body, struct error *err);
