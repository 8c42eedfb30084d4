/* Saying why a sandbox cannot run, and how to fix it. Failures are returned as -1. */
#pragma once

#include "backends/backend.h"

/* Checks that the guest is there and executable, if need be by every user. */
int diagnose_guest(const char *path, bool by_everyone, struct error *err);
/* Adds the fix to the error from spawning bubblewrap. */
int diagnose_spawn(struct error *err);
/* For a bubblewrap that gave up. */
int diagnose_boot(const struct box *box, struct error *err);
