/* The `mounts` of a sandbox's definition. */
#pragma once

#include "backends/backend.h"
#include "backends/mounts/shares.h"

/* Checks each and adds it to `shares`, which starts empty. Call it for every boot, and mount the
 * descriptors, never the paths: another sandbox may be changing those. Blocks briefly. */
int mounts_open(const struct box *box, const struct interior *interior, struct shares *shares,
		struct error *err);
