/* The runtime never runs as the host's root. It starts as root of the box's user namespace, in the
 * box's cgroups and in an enclosure, so `stop` needs neither the runtime nor its state. */
#pragma once

#include "backends/oci/runtime.h"

/* For cgroups_open. */
unsigned launch_limits(const struct box *box, const struct runtime *runtime);
/* A backend's `start`. */
box_action launch_runtime;
