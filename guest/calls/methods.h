#pragma once

#include "guest/calls/call.h"

/* After a failure the call is still the caller's to end. Otherwise it may already be gone. */
int method_start(const char *name, struct call *call, struct error *err);
