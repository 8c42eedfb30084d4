/* Removing a directory tree that a workload made, whatever its modes and depth. */
#pragma once

#include "base/error.h"

/* Blocks for a fraction of a second. Returns 0 once nothing is at `path`, or 1 if it must be called
 * again. It follows no symlink and enters no mount. Nothing may be changing the tree. */
int tree_remove_slice(const char *path, struct error *err);
