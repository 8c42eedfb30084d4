/* The proxy that the server itself must go through, if there is one. */
#pragma once

#include "sessions/network/rules.h"

/* `url` is "http://[USER:PASSWORD@]HOST[:PORT]", "none", or NULL for the usual variables. */
int upstream_configure(const char *url, struct error *err);
/* False if there is none, or no_proxy covers the target. */
bool upstream_serves(const struct target *target);
/* A whole header line with the credentials, or "". */
const char *upstream_authorization(void);
/* Blocks. With a `tunnel`, the socket leads there; otherwise to the proxy itself. */
int upstream_connect(const struct target *tunnel, struct error *err);
