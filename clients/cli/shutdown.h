#pragma once

#include "clients/cli/endpoint.h"

/* Stops the local server and its sandboxes. Returns whether there was anything to stop, or -1. */
int shutdown_local_server(struct endpoint *endpoint, struct error *err);
