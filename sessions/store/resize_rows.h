/* Reading a terminal's sizes. log_rows.c writes them, together with the log. */
#pragma once

#include "sessions/store/log_rows.h"

/* The size in force at `from`, and then those that follow up to `to`, oldest first. Of more than
 * `capacity`, the newest are given. Returns their number. */
size_t resize_rows_read(struct db *db, int64_t process, uint64_t from, uint64_t to,
			struct log_resize *resizes, size_t capacity);
