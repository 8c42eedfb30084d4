/* Copying directory trees that a workload made, and may still be changing. */
#pragma once

#include "backends/backend.h"

#include <sys/types.h>

/* The `count` uids and gids at `from` become those at `to`, and any other becomes the first of
 * them. A zeroed one sets no owners. */
struct id_shift {
	uid_t from;
	uid_t to;
	uint32_t count;
};

struct copy {
	const struct box *box; /* which shows the progress */
	/* Ends with NULL. Each is copied to its last name in `target`, and is empty there if it
	 * is missing. */
	const char *const *trees;
	const char *target; /* a private directory, made in place of whatever is there */
	struct id_shift ids;
	uint64_t bytes_max; /* what the trees can hold, if they do not change. 0 for no bound */
};

/* Keeps all but sockets, devices other than whiteouts, mounts and file capabilities. Each tree's
 * top is left open to its owner. On success the copy is on disk, and on failure it is removed. */
int copy_trees(const struct copy *copy, struct error *err);
