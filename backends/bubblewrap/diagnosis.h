/* Saying why a sandbox cannot run, and how to fix it. Failures are returned as -1. */
#pragma once

#include "base/error.h"

/* Checks that the guest is there and executable, if need be by every user. */
int diagnose_guest(const char *path, bool by_everyone, struct error *err);
/* Adds the fix to the error from spawning bubblewrap. */
int diagnose_spawn(struct error *err);
/* For a bubblewrap that gave up. */
int diagnose_boot(const char *directory, struct error *err);
/* For a guest that does not listen: E_NOT_FOUND, with its last words. */
int diagnose_absence(const char *directory, struct error *err);
