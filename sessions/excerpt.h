/* A stream of a log as text of bounded size. Runs in a store job. */
#pragma once

#include "sessions/store/process_rows.h"

/* Appends valid UTF-8: all of the stream, or its head and tail with a line for what is left out.
 * Returns whether anything is. */
bool excerpt_read(struct db *db, int64_t process, const struct process_status *status,
		  enum log_stream stream, struct buf *text);
