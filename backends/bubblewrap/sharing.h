/* Getting a box's mounts and toolchains ready for bubblewrap. Both of these block briefly. */
#pragma once

#include "backends/bubblewrap/identity.h"
#include "backends/mounts/shares.h"

/* Finds out whether the box's mounts are possible, and changes nothing. `image` may be NULL. */
int sharing_check(const struct box *box, const struct image *image, struct error *err);
/* For a box that is stopped. Fills `shares`, in the order in which to mount them. */
int sharing_open(const struct box *box, const struct identity *identity, struct shares *shares,
		 struct error *err);
