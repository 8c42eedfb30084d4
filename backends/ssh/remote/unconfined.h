/* Boxes for `isolation: none`: a guest with the account's own rights, in a directory of its own.
 *
 * With no PID namespace to end its processes, the guest has a warden for a parent, which inherits
 * them when it dies and kills them. */
#pragma once

#include "backends/backend.h"

extern const struct backend unconfined_backend;
