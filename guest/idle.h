#pragma once

#include "guest/calls/call.h"

void idle_note_boot(void);
/* The method "idle": whether the sandbox could be stopped and booted again unnoticed. */
int idle_tell(struct call *call, struct error *err);
