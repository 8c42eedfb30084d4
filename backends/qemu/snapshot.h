/* A snapshot is hard links to a box's files, with every layer sealed. */
#pragma once

#include "backends/backend.h"

snapshot_action vm_save;
snapshot_action vm_stage;
box_action vm_commit;
box_action vm_discard_snapshot;
/* Before a boot: finishes a commit that was cut off, and drops a copy that was only staged. */
box_action vm_settle_files;
