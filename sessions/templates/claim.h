/* Making a warm sandbox a caller's own. */
#pragma once

#include "sessions/sandbox.h"

/* Finishes the call with the planned sandbox. Returns false, having done nothing, if no warm one
 * fits. */
bool claim_warm_sandbox(struct call *call, const struct sandbox_plan *plan);
