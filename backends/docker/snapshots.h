/* The snapshot actions. A snapshot is an origin, and a commit gives a box that origin in place of
 * its container, so the next boot makes another. */
#pragma once

#include "backends/backend.h"

snapshot_action docker_save;
snapshot_action docker_stage_snapshot;
box_action docker_commit;
box_action docker_discard;
/* For `create`: discards a staged copy, or completes a commit that has begun. */
box_action docker_settle;
/* For `destroy`, once the container has gone. */
box_action docker_remove_origins;
