/* Stops and continues the workload with signals alone, in an order that hides it from shells: a
 * child is stopped only while its parent is. */
#pragma once

#include "base/error.h"

/* Stops what can be stopped by now. Returns how many processes may still be moving: repeat it
 * until none is. */
int standstill_advance(struct error *err);
/* Continues what that stopped. A process that was stopped before stays so. */
void standstill_end(void);
