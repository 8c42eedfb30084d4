/* Has programs trust the proxy's certificate authority beside the roots that they had, and gives
 * them the placeholders of secrets. */
#pragma once

#include "base/json.h"

/* `wanted` is {id, certificate, roots, env}, or NULL for none. */
void trust_set(json_t *wanted);
/* A copy of a process's `env` (optional), with our variables where it sets none. It first writes
 * the files that they name, if those are missing or the system's roots have changed. */
json_t *trust_add_variables(json_t *env);
