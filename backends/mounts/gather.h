/* Gathering, as read-only shares at their own paths, what the programs in a directory need. */
#pragma once

#include "backends/mounts/guard.h"
#include "backends/mounts/shares.h"

struct gathering {
	const struct guard *guard;
	const struct interior *interior;
	const char *home; /* the server's, as a real path */
	struct shares *shares;
	json_t *roots; /* of the toolchains so far, each with its layout's name */
};

/* For a directory on PATH. On failure nothing has been added, and the error says why it is not
 * shared. */
int gather_programs(struct gathering *gathering, const char *directory, struct error *err);
/* Whether `path` is a file that can be run, or a link to one. */
bool is_program(const char *path);
