/* Changing the layers under a running machine. At every step, the stack in the box's directory
 * reads the same as the one in QEMU. */
#pragma once

#include "backends/qemu/monitor.h"

/* Has the machine go on in a new layer, and seals the rest. A deep stack is merged first. */
int live_disk_seal(const struct box *box, struct monitor *monitor, struct error *err);
/* After a boot or a wake: merges a stack that has grown deep while no QEMU ran. */
void live_disk_tidy(const struct box *box);
/* Ends a merge that an earlier server left running. */
int live_disk_settle(struct monitor *monitor, struct error *err);
