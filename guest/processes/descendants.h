/* Finds a process's descendants in /proc. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct task {
	pid_t pid;
	pid_t parent;
	pid_t group;
	pid_t session;
	char state; /* as ps shows it */
	bool is_chosen;
};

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

/* Reads /proc afresh, and visits everything below the guest, parents first, until a visit fails.
 * Returns how many processes ended too soon to be seen. */
int descendants_visit(int (*visit)(const struct task *task, void *context), void *context,
		      struct error *err);
/* Whether each of its threads has stopped or ended. */
bool task_is_still(const struct task *task);
bool task_has_ended(const struct task *task);
