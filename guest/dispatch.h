/* Checks each frame from the server, and hands it to the part that it is for. */
#pragma once

#include "base/error.h"

/* Begins a new epoch, and serves the link on a listening socket. */
int dispatch_start(int listen_fd, struct error *err);
