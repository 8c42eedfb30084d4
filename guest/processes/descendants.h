/* Finds a process's descendants in /proc. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

/* Everything below `ancestor`, and every member of `session` with everything below it. Either may
 * be 0 for none. */
struct family {
	pid_t ancestor;
	pid_t session;
	pid_t mark; /* with a session: and those marked by this process */
};

/* Marks the calling process and all that will descend from it. Fails with -1 and errno. */
int descendants_mark(void);

/* Signals parents before their children, so that none reacts to a child's death first. Returns how
 * many were alive. Signal 0 only counts. */
int descendants_signal(struct family family, int signal, struct error *err);
/* Calls share one reading of /proc until this, so that a thousand timeouts at once do not cost a
 * thousand readings. */
void descendants_forget(void);
