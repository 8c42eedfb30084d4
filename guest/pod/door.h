/* How the link reaches a guest in a pod. All that runs there has one user and sees the same files,
 * so the door is a socket with an abstract name, which nobody can take away, and the guest checks
 * who knocks. A knock is a datagram that carries one end of the link, since gVisor names the sender
 * of a message but not the peer of a connection. */
#pragma once

#include "base/error.h"

/* Also waits until no other guest has the volume. */
int door_open(struct error *err);
/* Returns the other end, which the guest closes if it refuses. */
int door_knock(struct error *err);
/* Takes one knock. Returns its link, or -1 unless the container runtime started the sender. */
int door_answer(int door);
