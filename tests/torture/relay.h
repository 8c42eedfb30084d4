/* A bad network: it passes bytes on, and now and then stalls or ends a connection at any byte. */
#pragma once

#include "tests/torture/verdict.h"

#include <stdatomic.h>
#include <sys/types.h>

/* It lasts as long as the test. */
struct relay {
	int listener;
	/* Where it leads: this Unix socket, or else this port on loopback. Once nothing listens on
	 * the socket, the relay closes its own, which is how a server learns of a guest's death. */
	const char *path;
	int port;
	size_t odds; /* against a cut, and against a stall, in each piece that passes */
	enum outcome cut, stall;
	atomic_int *cuts_left; /* NULL for no limit */
	uint64_t seed;
};

void relay_start(struct relay *relay);
/* No relay cuts or stalls while this is false. */
extern atomic_bool relays_misbehave;
/* A relay kills this process as one of the next pieces passes, and sets it to 0. That finds a
 * server in the middle of its work, where a random moment mostly finds it waiting. */
extern _Atomic pid_t relays_victim;

/* A blocking socket, or -1. */
int loopback_connect(int port);
/* Gives a socket that listens on a free port. */
int loopback_listen(int *port);
