/* A proxy on loopback, in front of the test's server, that can lose the replies. */
#pragma once

#include <stdbool.h>

/* Returns its port. */
int proxy_start(void);
/* Requests still get through, but no connection carries anything back. */
void proxy_mute(void);
/* Connections that open from now on work. The others stay mute, and open. */
void proxy_recover(void);
/* Closes a connection each time that so many more bytes of replies, or else requests, have passed.
 */
void proxy_cut(bool replies, long bytes, long times);
long proxy_cuts_left(void);
/* The largest Sandbar-Waited-Ms that it has seen. */
long proxy_longest_waited_ms(void);
