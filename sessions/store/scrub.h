/* Zeroing every byte of the database's files that is not in use: the WAL, free pages, and the free
 * space within pages. VACUUM would do that too, but it needs the database's size in room again, and
 * stops all other writes until it is done. Only the writer uses this. */
#pragma once

#include <stdbool.h>

struct db;

/* Outside a transaction: does one slice of a pass over the file, beginning one if need be. When it
 * returns true, nothing is left of what was deleted before the pass began. After a failure, the
 * pass can go on. */
bool scrub_slice(struct db *db);
/* After each commit. A commit may move unused bytes to a page that the pass has left behind. */
void scrub_note_commit(struct db *db, int wal_frames);
