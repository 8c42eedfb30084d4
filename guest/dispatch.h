/* Checks each frame from the server, and hands it to the part that it is for. */
#pragma once

#include "guest/options.h"

/* Begins a new epoch, and serves the link on a listening socket. */
int dispatch_start(const struct guest_options *options, struct error *err);
