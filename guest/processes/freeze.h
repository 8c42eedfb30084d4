/* Freezing: every process of the workload stands still, and all that it wrote has been sent. */
#pragma once

#include "guest/calls/call.h"

/* The methods "freeze" and "thaw". */
int freeze_start(struct call *call, struct error *err);
int freeze_thaw(struct call *call, struct error *err);

/* For each turn of the loop, after events were sent: answers the calls that waited for that. */
void freeze_answer(void);
/* Fine if nothing is frozen. The second spares a freeze with `keep`. */
void freeze_end(void);
void freeze_end_unless_kept(void);
