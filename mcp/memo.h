/* What the first attempt at a call saw, kept in the journal for its repeats. It lasts as long as an
 * Idempotency-Key. */
#pragma once

#include "base/json.h"

/* `memo` is borrowed, and NULL after an error. */
typedef void memo_fn(void *context, json_t *memo, const struct error *err);

/* Records `memo` unless `name` has one, and gives whichever came first. Takes `memo`. Calls `done`
 * once, from the loop, after the commit. */
void memo_keep(const char *name, json_t *memo, memo_fn *done, void *context);
