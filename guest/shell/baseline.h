/* Remembers the last first dump. The same inputs load the same state, so the next shell need not
 * print it. */
#pragma once

#include "base/json.h"

/* All of a START request that the first dump depends on, or NULL if it depends on more. */
json_t *baseline_inputs(json_t *request);
/* A new reference to the parsed dump, or NULL. */
json_t *baseline_recall(const json_t *inputs);
void baseline_remember(json_t *inputs, json_t *baseline);
