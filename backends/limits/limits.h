/* A definition's `limits`, for a box whose processes run on this machine. A limit that was asked
 * for and cannot be enforced is an E_INVALID that says why. */
#pragma once

#include "backends/backend.h"

#define CGROUPS_MAX 4
/* Processes and threads, for a definition that gives no number. */
#define PIDS_DEFAULT 4096

/* A zeroed one is none. */
struct cgroups {
	int procs[CGROUPS_MAX]; /* each one's list of members, open for writing */
	size_t count;
	/* The file in which the memory cgroup counts its kills, for the guest's --oom-fd. NULL
	 * without a memory limit. */
	char *oom_counter;
};

enum limit_kind {
	LIMIT_MEMORY = 1 << 0,
	LIMIT_CPUS = 1 << 1,
	LIMIT_PIDS = 1 << 2,
	LIMIT_ALL = LIMIT_MEMORY | LIMIT_CPUS | LIMIT_PIDS,
	/* The box has a user namespace, and its guest gets guest_pids(). The cgroup then allows a
	 * few more, so that the guest can fork when the workload cannot. */
	LIMIT_IN_GUEST = 1 << 3,
	/* Besides, the workload has only one uid. The guest's limit then needs no cgroup. */
	LIMIT_ONE_USER = 1 << 4,
	/* The guest gets emulated_pids(), and each of its processes takes many of the host's
	 * threads. */
	LIMIT_EMULATED = 1 << 5,
};

/* Makes the box's cgroups for those `kinds`, with the defaults where they can be had. Harmless to
 * repeat, so call it in `create` to blame the definition, and again in `start`. */
int cgroups_open(const struct box *box, unsigned kinds, struct cgroups *cgroups, struct error *err);
/* For a spawn's `prepare`, before it drops root. Async-signal-safe; fails with -1 and errno. */
int cgroups_enter(const struct cgroups *cgroups);
/* Opens `oom_counter`. -1 if there is none. */
int cgroups_open_oom_counter(const struct cgroups *cgroups);
void cgroups_close(struct cgroups *cgroups);
/* Whether the kernel has killed something in them for lack of memory, since the boot. */
bool cgroups_ran_out_of_memory(const struct box *box);
/* For `tighten`. */
box_action cgroups_tighten;
/* For `stop`. Kills what is still in them. */
box_action cgroups_remove;

/* The `kinds` for a box whose guest gets guest_pids(). */
unsigned limits_for_guest(const struct box *box);
/* For the --pids of a guest in a user namespace of its own. 0 where the kernel would count
 * processes outside the box too. */
int64_t guest_pids(const struct box *box);
/* The same under gVisor, whose default is lower. */
int64_t emulated_pids(const struct box *box);

/* For a backend that `keeps_files_here`, backend_run calls these: with `disk_mb`, the box's
 * directory is a file system of that size. */
box_action disk_attach;
box_action disk_remove;
/* Mounts a disk that exists, as after the host has restarted. */
void disk_reattach(const struct box *box);
/* Some room is held back while the workload runs, so that a full box can boot again. */
void disk_hold_room(const struct box *box);
void disk_release_room(const struct box *box);

/* Blocks. Maps each limit for which this machine has no cgroup or disk to the reason and the
 * remedy. `pids` is left out where a guest can do without the cgroup. */
json_t *limits_unenforced(const struct backend_settings *settings);
