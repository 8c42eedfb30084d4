/* Keeps a target that writes files away from the machine's. The process has a user and a mount
 * namespace of its own, and during an input its root is a new, small tmpfs with no /proc. */
#pragma once

/* Before the first thread is started. These end the run if they cannot confine it. */
void confinement_prepare(const char *scratch);
void confinement_enter(void);
/* Drops the input's files. Does nothing outside. */
void confinement_leave(void);
