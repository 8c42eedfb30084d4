/* The runtime never runs as the host's root. It starts as root of the box's user namespace, in the
 * box's cgroups and in an enclosure, so `stop` needs neither the runtime nor its state. */
#pragma once

#include "backends/oci/runtime.h"

/* In the box's directory. The holder makes the last two: see guest/serial/saver.h. */
#define BOX_MEMORY "memory"
#define BOX_MEMORY_NEW BOX_MEMORY "/new"
#define BOX_MEMORY_IMAGE BOX_MEMORY "/image"
/* For saving or restoring it. */
#define MEMORY_TIMEOUT_MS (10 * 60 * 1000)

/* For cgroups_open. */
unsigned launch_limits(const struct box *box, const struct runtime *runtime);
/* A backend's `start`. */
box_action launch_runtime;
/* Under gVisor, from BOX_MEMORY_IMAGE. E_NOT_FOUND means that the runtime refused the image. */
box_action launch_from_image;
/* Ends the box's processes, and removes its cgroups. */
box_action launch_undo;
