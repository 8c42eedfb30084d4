/* What no sandbox may be given: the server's state, and the kernel's view of the host.
 *
 * Directories are compared by where they lie in their file systems, together with all that is
 * mounted below them. So it does not matter by which path, or through which bind mount, one was
 * reached. */
#pragma once

#include "base/error.h"

struct guard;

/* Takes in the host's mounts as they are now. */
struct guard *guard_new(const char *state_dir, struct error *err);
/* Judges the file or directory that `fd` is open on. `name` is for the message. */
int guard_check(const struct guard *guard, int fd, const char *name, struct error *err);
/* Whether `directory`, a real path, holds the state, so that no sandbox has ever written in it. */
bool guard_is_above_state(const struct guard *guard, const char *directory);
void guard_free(struct guard **guard);

#define auto_guard __attribute__((cleanup(guard_free)))
