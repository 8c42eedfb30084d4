/* Erasing sandboxes. A purge is recorded before it is acted on, and each step is harmless to
 * repeat, so a new server finishes what the last one began. */
#pragma once

void purges_resume(void);
void purges_stop(void);
