/* Taking files away, for deleting and for moving. */
#pragma once

#include "base/error.h"

/* Refuses, before anything is lost, what could be emptied but never removed: a mount point, and a
 * path that ends in "..". */
int removal_check(const char *path, struct error *err);
/* Removes `path` and all below it, at any depth, and never follows a symbolic link. Directories
 * that are read-only go too. For use in a job: it changes directory while it works. */
int removal_run(const char *path, struct error *err);
