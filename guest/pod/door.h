/* The link's socket in a pod. All that runs there has one user and sees the same files, so the
 * socket has an abstract name, which nobody can take away, and the guest checks who connects. */
#pragma once

#include "base/error.h"

int door_listen(struct error *err);
int door_connect(struct error *err);
/* Whether the container runtime started the peer. A process of the workload has a parent in the
 * container, and such a one has none. */
bool door_admits(int fd);
