/* Carries one connection at a time over a serial line: a byte stream that lasts as long as the
 * sandbox, such as a VM's port or a container's standard input and output. One end is in the guest,
 * and the other in a holder on the host. docs/link.md has the records. */
#pragma once

#include "base/error.h"

/* The process exits when the line ends, or carries nonsense. `opened` takes the descriptor of each
 * connection that the other end opens; it is NULL at the end that opens them. */
int bridge_start(int fd, void (*opened)(int fd), struct error *err);
/* Takes `fd`, which must not block, and drops the connection before it. */
void bridge_open(int fd);
/* For the holder, before its engine starts: puts a record without effect on the line. After a wake,
 * gVisor looks at the line once, and then no more until the guest has watched it anew. */
int bridge_nudge(int fd);
