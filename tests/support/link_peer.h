/* Speaking the link by hand, in place of the guest or between it and the server. */
#pragma once

#include "base/link.h"
#include "tests/support/raw.h"

/* Puts a socket of the test's in place of the box's. Do it while no server runs. */
int link_peer_listen(void);
/* Takes the server's connection, and closes `listener`. */
struct raw *link_peer_accept(int listener);
/* Returns false if the connection ends first, or patience runs out. */
bool link_peer_next(struct raw *peer, struct link_frame *frame);
/* Skips frames of other types. */
struct link_frame link_peer_receive(struct raw *peer, enum link_type type);
bool link_peer_send(struct raw *peer, struct link_frame frame);
