/* Packs up a repository for sandbox.bash to rebuild: its branches, tags, remote-tracking branches,
 * HEAD and index. Nothing else of its git directory goes, so no hook, stash or log. */
#pragma once

#include "clients/cli/project/record.h"

/* Fills the new directory `parcel` for the repository at `prefix`. `tips` is an object that says
 * for each repository what the sandbox has, which is left out; it is brought up to date. */
int history_pack(const struct project *project, const char *prefix, const char *parcel,
		 json_t *tips, struct error *err);
