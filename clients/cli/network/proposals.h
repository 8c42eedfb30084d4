#pragma once

#include "base/json.h"

/* The hosts that the project in the current directory is likely to need, from its git remotes and
 * its package managers' settings: an object from each "HOST:PORT" to where it was found. */
json_t *proposals_find(void);
