/* The snapshot actions, for boxes that are laid out as bubblewrap's are, with or without an image.
 */
#pragma once

#include "backends/backend.h"

snapshot_action snapshot_save;
snapshot_action snapshot_stage;
box_action snapshot_commit;
box_action snapshot_discard;
/* For `create`: discards a staged copy, or completes a commit that has begun. */
box_action snapshot_settle;
