/* Removing a directory tree that a workload made, whatever its modes and depth, and syncing one
 * directory. */
#pragma once

#include "base/error.h"

/* Blocks for a fraction of a second. Returns 0 once nothing is at `path`, or 1 if it must be called
 * again. It follows no symlink and enters no mount. Nothing may be changing the tree. */
int tree_remove_slice(const char *path, struct error *err);
/* The same to the end, unless the server is leaving. */
int tree_remove(const char *path, struct error *err);

/* Puts the names in a directory on disk. */
int directory_sync(const char *path, struct error *err);
