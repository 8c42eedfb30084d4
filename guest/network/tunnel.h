/* Joins a call to a TCP connection inside the sandbox. */
#pragma once

#include "guest/calls/call.h"

/* Takes `fd`, which is connected and does not block, and `head`. */
void tunnel_open(struct call *call, int fd, json_t *head);
/* The method "connect". */
int tunnel_connect(struct call *call, struct error *err);
