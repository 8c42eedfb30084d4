/* The resizes table: a terminal's sizes, by the offset in its log from which each holds. */
#pragma once

#include "sessions/store/log_rows.h"

struct log_resize {
	uint64_t offset;
	int rows;
	int cols;
};

void resize_row_add(struct db *db, int64_t process, const struct log_resize *resize);
/* The size in force at `from`, and then those that follow up to `to`, oldest first. Of more than
 * `capacity`, the newest are given. Returns their number. */
size_t resize_rows_read(struct db *db, int64_t process, uint64_t from, uint64_t to,
			struct log_resize *resizes, size_t capacity);
