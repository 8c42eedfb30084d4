#pragma once

#include "guest/calls/call.h"

/* The method "idle": whether the sandbox could be stopped and booted again unnoticed. */
int idle_tell(struct call *call, struct error *err);
