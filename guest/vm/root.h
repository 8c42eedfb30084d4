/* A virtual machine's root file system. */
#pragma once

#include "base/error.h"

/* Where this program is, after root_enter. */
#define ROOT_GUEST_PATH "/run/sandbar-guest"

/* Mounts the disk, grows its file system to fill it, makes it the root, and furnishes it with all
 * but /proc and the cgroups. A full disk is no obstacle. */
int root_enter(const char *hostname, struct error *err);
