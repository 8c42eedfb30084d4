/* A recorded guest, facing today's server. That may number its channels, cut its data, and time its
 * windows, credits and acknowledgements in another way, and add members to its JSON. It must ask
 * for the same things, and for nothing else. A failure is reported at `place`. */
#pragma once

#include "base/link.h"

struct old_guest;

/* Takes the server's next connection. `guest` is NULL for the first. */
struct old_guest *old_guest_accept(const char *place, int listener, struct old_guest *guest);
/* Sends a recorded frame, once flow control allows it. */
void old_guest_send(const char *place, struct old_guest *guest, struct link_frame frame);
/* Waits until today's server has said what the old one said with this frame. */
void old_guest_expect(const char *place, struct old_guest *guest, struct link_frame frame);
/* Waits for the server to end the connection. */
void old_guest_finish(const char *place, struct old_guest *guest);
