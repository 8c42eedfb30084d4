/* Otherwise a sandbox could get at .env by taking it out of .gitignore, and waiting for a copy.
 *
 * The rules that an applied change took away or overrode are kept in the state directory, in a tree
 * of .gitignore files at the same paths as the real ones. So they hold for every sandbox. */
#pragma once

#include "clients/cli/project/changes.h"
#include "clients/cli/project/names.h"

/* Before the changes are made; `git` has their contents. Returns 1 if they may uncover something.
 */
int uncovered_remember(const struct project *project, struct git git, const struct changes *changes,
		       struct error *err);
/* Adds to the set those of the project's `paths` that a kept rule covers. */
int uncovered_find(const struct project *project, const struct buf *paths, struct map *found,
		   struct error *err);
/* Makes the project's rules hold at the place that it has moved to. */
int uncovered_follow(const struct project *project, const char *directory, struct error *err);
