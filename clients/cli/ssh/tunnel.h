/* The way to a server over ssh://. All connections share one SSH session, which is made when the
 * first is wanted, and again after it has died. */
#pragma once

#include "base/json.h"
#include "clients/cli/ssh/address.h"

/* Longer than any login takes. */
#define TUNNEL_DIAL_TIMEOUT_MS 360000

struct tunnel;

/* It lasts as long as the program. */
struct tunnel *tunnel_new(const char *url, struct error *err);
/* Gives a non-blocking socket to the server. Blocks, and may run on several threads at once. */
int tunnel_connect(struct tunnel *tunnel, struct error *err);
/* Stops the box's server without starting one. Returns whether one was running, or -1. Blocks. */
int tunnel_stop_server(struct tunnel *tunnel, struct error *err);
const struct ssh_address *tunnel_address(const struct tunnel *tunnel);
/* Of the server's port on the box, as the last login told it; empty if that did not. The caller
 * frees it. */
char *tunnel_server_url(struct tunnel *tunnel);
