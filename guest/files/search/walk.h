/* Goes through what is below a directory: by name, each directory before its content, and never
 * through a symbolic link. */
#pragma once

#include "base/error.h"
#include "base/tree.h"
#include "guest/files/search/ignore.h"

/* After this long, a search gives what it has found. */
#define SEARCH_SECONDS 20

struct walk {
	/* The latest entry. */
	char *path; /* begins with the top as the caller spelled it */
	const char *relative;
	const struct stat *status;
	int depth; /* 1 for what is in the top itself */

	int64_t unreadable;
	int64_t ignored; /* by a rule, so not .git; a directory counts once */

	const char *top;
	char *real_top;
	bool skips_ignored;
	struct ignore ignore;
	FTS *tree;
	FTSENT *entry;
};

/* Fails unless `top` is a directory that can be read. */
int walk_check(const char *top, struct error *err);
/* `top` must be a directory that can be read, and outlast the walk. Close it even after a failure.
 */
int walk_open(struct walk *walk, const char *top, bool skips_ignored, struct error *err);
bool walk_next(struct walk *walk);
/* Leaves out what is below the latest entry. */
void walk_prune(struct walk *walk);
/* Safe with a zeroed one. */
void walk_close(struct walk *walk);

#define auto_walk __attribute__((cleanup(walk_close)))
