/* A definition's `limits`, for a box whose processes run on this machine. A limit that was asked
 * for and cannot be enforced is an E_INVALID that says why. */
#pragma once

#include "backends/backend.h"

#define CGROUPS_MAX 4

/* A zeroed one is none. */
struct cgroups {
	int procs[CGROUPS_MAX]; /* each one's cgroup.procs, open for writing */
	size_t count;
};

enum limit_kind {
	LIMIT_MEMORY = 1 << 0,
	LIMIT_CPUS = 1 << 1,
	LIMIT_PIDS = 1 << 2,
	LIMIT_ALL = LIMIT_MEMORY | LIMIT_CPUS | LIMIT_PIDS,
};

/* Makes the box's cgroups for those `kinds`, with the defaults where they can be had. Harmless to
 * repeat, so call it in `create` to blame the definition, and again in `start`. */
int cgroups_open(const struct box *box, unsigned kinds, struct cgroups *cgroups, struct error *err);
/* For a spawn's `prepare`, before it drops root. Async-signal-safe; fails with -1 and errno. */
int cgroups_enter(const struct cgroups *cgroups);
void cgroups_close(struct cgroups *cgroups);
/* For `stop`, once the box's processes have ended. */
box_action cgroups_remove;

/* For a backend that `keeps_files_here`, backend_run calls these before a boot and after `destroy`:
 * with `disk_mb`, the box's directory is a file system of that size. */
box_action disk_attach;
box_action disk_remove;
