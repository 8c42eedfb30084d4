/* What surrounds a link in the server. The journal is real, but in memory and on this thread; the
 * lifecycle, the audit trail, metrics and retention do nothing. */
#pragma once

#include "sessions/process.h"
#include "sessions/store/db.h"

/* Gives a sandbox in a journal that has nothing else. */
struct sandbox *core_begin(void);
struct db *core_journal(void);
/* Runs the oldest job of the store, which may be told to fail. Returns false if there is none. */
bool core_run_job(bool fails);
/* Checks that nothing holds on to the sandbox. */
void core_end(struct sandbox *sandbox);
