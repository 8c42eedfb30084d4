/* Files that are slow to make, and that many boxes use. */
#pragma once

#include "backends/backend.h"

struct cached {
	const char *what;         /* for people: "the kernel" */
	const char *entry;        /* the directory that keeps them */
	const char *const *files; /* their names; ends with NULL */
	/* Makes them in `directory`, where it may leave anything else. */
	int (*build)(const struct box *box, const char *directory, const void *context,
		     struct error *err);
	const void *context;
};

/* Links them into the box's VM_FILES, in order, after building them if nobody has. They must
 * never be changed. */
int cache_provide(const struct box *box, const struct cached *cached, struct error *err);
/* Removes the entries in `directory` that no new box has wanted for a week. */
void cache_sweep(const char *directory);
