/* The ways out of the sandbox: ports on its loopback, whose connections the server takes and
 * judges. While the server is away, new connections wait in the kernel's queue. */
#pragma once

#include "guest/calls/call.h"

/* Opens the proxy's port, and returns its number. */
int listeners_init(struct error *err);
/* The methods "listen" and "accept". */
int listeners_set(struct call *call, struct error *err);
int listeners_accept(struct call *call, struct error *err);
