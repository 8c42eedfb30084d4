/* Saving a machine's memory to an image, and continuing from it.
 *
 * The image gets its name when it is whole, and loses it before the machine runs again. So while it
 * exists it is the machine, and any QEMU is a paused leftover; otherwise QEMU is the machine, and
 * must be let go on if it is paused. */
#pragma once

#include "backends/qemu/monitor.h"

box_action vm_hibernate;
box_action vm_wake;
/* Undoes a hibernation or finishes a wake that was cut off, and leaves `monitor` open. E_NOT_FOUND
 * means that the machine is stopped or hibernating. */
int vm_keep_running(const struct box *box, struct monitor *monitor, struct error *err);
/* Once no QEMU runs. */
box_action vm_discard_memory;
