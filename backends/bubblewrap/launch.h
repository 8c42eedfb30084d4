/* Booting a guest under bubblewrap, such that none ever runs unrecorded.
 *
 * Bubblewrap reports the guest's pid and then stops at a gate: a socket from which it reads the
 * last of the sandbox's files. The gate opens once the pid is on record. Our end holds an unread
 * byte until then, so if we die, bubblewrap's read fails and it gives up. (Its --block-fd would
 * carry on.) */
#pragma once

#include "backends/backend.h"
#include "backends/child.h"

struct launch {
	const struct box *box;
	const char *directory;
	bool trial; /* the guest only shows that it can run, and exits */
	struct child bubblewrap;
	int info;
	int gate;
};

void launch_init(struct launch *launch, const struct box *box, const char *directory);

/* These three block briefly, and are called in order. */
int launch_spawn(struct launch *launch, struct error *err);
/* When `info` is readable. */
int launch_admit(struct launch *launch, struct error *err);
/* When `gate` is readable. */
int launch_confirm(struct launch *launch, struct error *err);

/* On the loop, whether or not anything was launched. Ends a launch that was not confirmed. */
void launch_finish(struct launch *launch);
