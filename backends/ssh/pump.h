#pragma once

#include "backends/ssh/connection.h"

/* Takes the connection, and returns a socket whose bytes a thread carries over it. The socket ends
 * when the connection does, or has been silent for some seconds. */
int pump_start(struct ssh_connection *ssh, const char *box_name, struct error *err);
