/* Which of the user's files belong to the project: what git tracks or would track, in the
 * directory's repository and in those nested in it. The files of `sandbar setup` are about this
 * machine, and belong only if they are tracked. */
#pragma once

#include "clients/cli/project/names.h"
#include "clients/cli/project/record.h"

/* For files of ignore rules. */
#define RULES_BYTES_MAX (16 * MIB)

/* Paths start at the project's directory. */
struct listing {
	struct buf files;        /* regular files and symbolic links that exist */
	struct buf repositories; /* "" for the directory itself, and "path/" for one in it */
	struct buf withheld;     /* left out of both lists; see uncovered.h */
	char *enclosing;         /* the top of a repository that the directory is only a part of */
};

int listing_read(struct listing *listing, const struct project *project, struct error *err);
void listing_free(struct listing *listing);
#define auto_listing __attribute__((cleanup(listing_free)))

/* Adds to the set those of `paths` that an ignore rule covers. They need not exist, but may not
 * lead through a symbolic link. */
int listing_find_ignored(const struct listing *listing, const struct project *project,
			 const struct buf *paths, struct map *ignored, struct error *err);

/* Appends the ignore rules for a directory that are in none of the files below it. `enclosing` is
 * optional. */
int ignore_rules_read(const char *directory, const char *enclosing, struct buf *rules,
		      struct error *err);
