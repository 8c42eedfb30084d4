/* Playing what tape.py has recorded. A tape has a JSON object on each line, with bytes in hex:
 *
 *	{request: "METHOD PATH", headers, bytes?}   a client sends this,
 *	{reply: STATUS, json | bytes}               and gets this
 *	{visit: PATH}, {leave}                      a client asks for a stream, and goes away
 *	{connection}                                the server connects to the guest
 *	{frame: "server" | "guest", bytes}          that side sends a frame, header included
 */
#pragma once

#include "tests/support/scratch.h"

/* Makes the requests of today's server, and checks its replies. `link_listener` is the guest's
 * socket, or -1. */
void tape_play(const char *path, int link_listener);

/* NULL if `actual` is `recorded`, but for members that its objects have gained. Else the path to
 * the first difference, and what it is. */
const char *difference(json_t *recorded, json_t *actual);
