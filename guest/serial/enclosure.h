/* Namespaces around an engine, so that one kill ends all that it started, whenever that comes. */
#pragma once

#include "base/error.h"

/* Needs CAP_SYS_ADMIN, in a user namespace. Returns in a child that is the first process of a PID
 * namespace. It has no network, cgroups that it cannot change, and an empty file system in memory
 * at `scratch`. The parent writes the child's pid_t to standard input, waits for it and exits. */
int enclosure_enter(const char *scratch, struct error *err);
/* Runs a program that leaves its container running, with the first `fd_count` of our descriptors.
 * Returns when the program has failed, or when no process is left. */
int enclosure_run(char **argv, int fd_count, struct error *err);
