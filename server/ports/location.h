#pragma once

#include "base/error.h"

/* Keeps a redirect from a port below `prefix`, the route to that port. A client that follows it
 * sends its token along, so the sandbox must not be able to name the API's own routes. `own_host`
 * is the request's Host. Returns the new value, which the caller frees. */
char *location_confine(const char *location, const char *prefix, const char *port,
		       const char *own_host, struct error *err);
