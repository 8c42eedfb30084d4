/* Erasing sandboxes. A purge is recorded before it is acted on, and each step is harmless to
 * repeat, so a new server finishes what the last one began. */
#pragma once

#include "sessions/operation.h"

extern struct purge_status {
	uint64_t rounds;      /* that have finished */
	struct error failure; /* the last of the present round */
	struct waiters waiters;
} purge_status;

/* Looks for unfinished ones in the journal. */
void purges_resume(void);
void purges_stop(void);
