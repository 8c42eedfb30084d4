/* Many sockets over one byte stream, so that one SSH session carries all of a command's
 * connections. Both ends run this code. Each socket has its own window, so one that is not read
 * holds up no other, and each direction ends by itself, so a half-close gets through. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* The relay sends something at least this often. The client gives up after some silent beats. */
#define MUX_BEAT_MS 1000
#define MUX_SILENT_BEATS_MAX 6

struct mux_options {
	int input; /* the stream, non-blocking */
	int output;
	/* On the client: a pipe of ints, each a socket to carry, which the mux then owns. Else -1.
	 */
	int arrivals;
	/* Read and dropped, or -1. */
	int noise;
	/* On the relay: gives the socket for a connection that the client has opened. */
	int (*connect)(void *context, struct error *err);
	/* Optional: called at the end, before the sockets are closed. */
	void (*ending)(void *context, const struct error *why);
	void *context;
};

/* Blocks until the stream ends, which gives 0. Its silence is E_TIMEOUT. */
int mux_run(const struct mux_options *options, struct error *err);
