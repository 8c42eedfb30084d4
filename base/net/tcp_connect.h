#pragma once

#include "base/error.h"

/* Resolves `host` and tries each of its addresses for up to `timeout_ms`. It blocks, and the
 * look-up has no deadline. The descriptor is non-blocking and close-on-exec. */
int tcp_connect(const char *host, const char *port, int timeout_ms, struct error *err);

struct addrinfo;

/* The same for one address. Fails with -1 and errno. */
int tcp_connect_address(const struct addrinfo *address, int timeout_ms);
