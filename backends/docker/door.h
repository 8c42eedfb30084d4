/* What a container mounts from its box's directory: a copy of the guest, three files of /etc, and
 * the door.
 *
 * The door is a directory in which the guest makes its socket and its spool. Before any workload
 * runs, the server takes the socket out and removes the directory. The container is left with a
 * mount of a deleted directory, in which nothing can be found or made. */
#pragma once

#include "backends/backend.h"

#define DOCKER_GUEST_INSIDE "/.sandbar-guest"
#define DOCKER_DOOR_INSIDE "/.sandbar-door"
#define DOCKER_DOOR_SOCKET "socket"

/* A container's HostConfig.Binds. */
json_t *docker_door_binds(const struct box *box, struct error *err);
/* Makes all that is mounted. A guest that has only just started keeps its door. */
box_action docker_door_open;
/* Returns 1 once the guest's socket is the box's link, or 0 if the guest does not listen yet. */
box_action docker_door_close;
