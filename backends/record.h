/* The record of a box's two host processes, by which any later server can end them: one whose death
 * ends the box, and one that exits last. They may be the same. It is one line: each one's pid and
 * start time, and the host's boot id. */
#pragma once

#include "backends/backend.h"

#include <sys/types.h>

/* E_NOT_FOUND means that one of the processes is gone already. */
int record_write(const struct box *box, pid_t vital, pid_t last, struct error *err);
/* A backend's `stop`: kills the first, waits for both, and removes the record. */
box_action record_stop;
