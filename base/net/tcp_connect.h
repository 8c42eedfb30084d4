#pragma once

#include "base/error.h"

/* Resolves `host` and tries each of its addresses for up to `timeout_ms`. It blocks, and the
 * look-up has no deadline. The descriptor is non-blocking and close-on-exec. */
int tcp_connect(const char *host, const char *port, int timeout_ms, struct error *err);
