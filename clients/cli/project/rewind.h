/* A rollback can take a sandbox to before a sync. Compared with the base, the user's own edits
 * would then look undone by the sandbox, and `apply` would undo them here too.
 *
 * So the sandbox notes each new base, and a rollback rewinds that with its files. Its word counts
 * only if it names a tree that once was the base. */
#pragma once

#include "clients/cli/project/record.h"

/* Makes a tree that the sandbox has received the base. */
int rewind_note_received(struct project *project, const char *tree, struct error *err);
/* Likewise for one that was applied. A rollback past only such trees is the sandbox's own change.
 */
int rewind_note_applied(struct project *project, const char *tree, struct error *err);
/* For the record of a copy: what its original applied since the snapshot is not its to undo. */
int rewind_inherit(const struct project *project, struct error *err);
/* Takes the base back, if the sandbox has gone back. */
int rewind_follow(struct project *project, struct error *err);
