/* What a virtual machine last printed, which is in the box's log. */
#pragma once

#include "backends/backend.h"

/* If its kernel panicked, makes the reason the error's message: the log ends with registers, which
 * tell nobody much. Returns -1. */
int console_explain(const struct box *box, struct error *err);
