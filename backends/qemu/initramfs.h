/* What a virtual machine's kernel starts with. guest/vm/ is the other side. */
#pragma once

#include "backends/qemu/machine.h"

/* Joins the box's modules, the server's present guest as /init, and /settings.json. */
int initramfs_write(const struct box *box, const struct machine *machine, struct error *err);
