/* What the server remembers of a box whose files a provider has, and the actions that depend on it.
 */
#pragma once

#include "backends/backend.h"

/* A box or a snapshot is marked before a provider first hears of it. One that is not has nothing to
 * stop or destroy, so a wrong template never leaves a sandbox that cannot be deleted. */
box_action box_mark_provided;
bool box_is_provided(const struct box *box);
/* After a start or a commit. Later requests then say that there must be files to find. */
box_action box_mark_has_run;
bool box_has_run(const struct box *box);

typedef int perform_fn(const struct box *box, const struct box *snapshot, const char *action,
		       struct error *err);
/* For "stop", "destroy" and "discard": where there is nothing to find, there is nothing left to do.
 */
int box_take_down(const struct box *box, perform_fn *perform, const char *action,
		  struct error *err);
int box_commit(const struct box *box, perform_fn *perform, struct error *err);
