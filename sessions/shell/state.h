/* Shell state on its way to a command, and back. These run in the store's jobs. The server does not
 * interpret an entry: it is shell text that only that sandbox's guest runs. */
#pragma once

#include "sessions/store/process_rows.h"

/* For a row that was just inserted. Does nothing unless its note names a session. A new session of
 * `sandbar mcp` replaces those of its kind that were last used before `cutoff`. */
void shell_state_join(struct db *db, const struct process_row *row, int64_t cutoff);
/* If the definition names a session, adds the "state" that its command starts from. */
void shell_state_load(struct db *db, int64_t process, json_t *definition);
/* Merges what an ended process reported into its session. Returns its warning, or NULL. */
json_t *shell_state_save(struct db *db, int64_t process, bool exited);
