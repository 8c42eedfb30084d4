#pragma once

#include "backends/ssh/connection.h"

/* With the target's key file, or else each of the agent's keys in turn. */
int ssh_log_in(struct ssh_connection *ssh, const struct target *target, struct error *err);
