/* Joins a local connection to a port in a sandbox. */
#pragma once

#include "clients/cli/api.h"

/* Takes `fd`. The endpoint and the address must outlive the tunnel, which ends by itself. */
void tunnel_start(struct endpoint *endpoint, const struct process_address *address, int port,
		  int fd);
size_t tunnel_count(void);
