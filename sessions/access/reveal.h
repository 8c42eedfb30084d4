/* What a caller is shown of an outcome: more than is recorded, if it gets a secret; and less, if it
 * is not an operator and the outcome tells of the host. */
#pragma once

#include "sessions/operation.h"

/* Passes it to the call's `done`. */
void reveal_outcome(const struct call *call, const struct outcome *outcome);
