/* A box's disk: what differs from its image's base disk, and room to grow. */
#pragma once

#include "backends/qemu/machine.h"

/* Makes it, unless the box has it. The machine's init grows the file system to fill it. */
int vm_disk_create(const struct box *box, const struct machine *machine, struct error *err);
/* Fails if a program that this needs is missing. */
int vm_disk_check_tools(struct error *err);
