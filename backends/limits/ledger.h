/* A box's list of its cgroups, a directory on each line. A later server may be in another cgroup
 * itself, and finds them by this. */
#pragma once

#include "backends/backend.h"

#define BOX_CGROUPS "cgroups"
/* In a memory cgroup. */
#define OOM_COUNTER_V1 "memory.oom_control"
#define OOM_COUNTER_V2 "memory.events"

/* Lists the box's cgroup under `parent`, and then makes it. The caller frees the path. */
char *ledger_create(const struct box *box, const char *parent, struct error *err);
