/* Limiting a box's processes with RLIMIT_NPROC, since a login often has no cgroup to use.
 *
 * The kernel counts by uid, and since Linux 5.14 by user namespace too. So the count is the box's
 * alone if it has either of its own, and otherwise the whole account's. Root is not counted. */
#pragma once

#include "backends/backend.h"

#include <sys/resource.h>

struct process_limit {
	rlim_t count;     /* 0 for none */
	bool from_inside; /* set on the guest once it is in its namespace, rather than inherited */
};

/* Takes `pids` out of `limits`, which is part of the box's definition, if it is to be enforced
 * here. */
struct process_limit process_limit_choose(const struct box *box, json_t *limits, bool confined);
/* Before the guest starts. */
int process_limit_prepare(struct process_limit limit, struct error *err);
/* While the guest runs, and before it is given any work. */
int process_limit_apply(struct process_limit limit, const struct box *box, struct error *err);
