#pragma once

#include "backends/oci/bundle.h"

/* The seccomp filter, which the guest installs: so it is the one that bubblewrap has, and no
 * runtime can ignore it. */
#define FILTER_INSIDE "/dev/.sandbar-filter"

/* The configuration's `process`, which is the guest. */
json_t *bundle_process(const struct box *box, const struct runtime *runtime,
		       const struct shares *shares);
