/* A box's own disk, beyond what limits.h offers. Without `disk_mb`, actions do nothing. */
#pragma once

#include "backends/backend.h"

/* Whether this server can make a disk for a box. */
int disk_check(struct error *err);
/* Its size, or 0. */
uint64_t disk_bytes(const struct box *box);
bool disk_exists(const struct box *box);
/* E_NO_SPACE if it is too full to boot. */
box_action disk_check_room;

/* A disk is replaced by filling another: that of a box in this directory. The caller frees it. */
char *disk_next_directory(const struct box *box);
/* Syncs and unmounts that one, which is then staged. */
box_action disk_stage_next;
/* In one rename, for a stopped box. Either way, a disk that exists is then mounted. */
box_action disk_switch_to_next;
/* Whether it is staged or not. */
box_action disk_discard_next;
