#pragma once

#include "base/error.h"

/* As tcp_connect, but the server can leave meanwhile, even in the middle of the look-up. `setting`
 * is where the address came from, for the error. */
int dial(const char *host, int port, int timeout_ms, const char *setting, struct error *err);
