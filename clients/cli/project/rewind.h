/* A rollback can take a sandbox to before a sync. Compared with the base, the user's own edits
 * would then look undone by the sandbox, and `apply` would undo them here too.
 *
 * So the sandbox notes the last tree that it received, and a rollback rewinds that with its files.
 * Its word counts only if it names a tree that we once sent. */
#pragma once

#include "clients/cli/project/record.h"

/* Makes a tree that the sandbox has received the base. */
int rewind_note_received(struct project *project, const char *tree, struct error *err);
/* Takes the base back, if the sandbox has gone back. */
int rewind_follow(struct project *project, struct error *err);
