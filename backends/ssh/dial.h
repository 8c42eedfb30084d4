#pragma once

#include "base/error.h"

/* As tcp_connect, but the server can leave meanwhile, even in the middle of the look-up. */
int dial(const char *host, int port, int timeout_ms, struct error *err);
