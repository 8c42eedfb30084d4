#include "sessions/store/resize_rows.h"

#include "sessions/store/db.h"

void resize_row_add(struct db *db, int64_t process, const struct log_resize *resize)
{
	db_run(db, "INSERT OR REPLACE INTO resizes VALUES (?, ?, ?, ?)", DB_INT(process),
	       DB_INT(resize->offset), DB_INT(resize->rows), DB_INT(resize->cols));
}

size_t resize_rows_read(struct db *db, int64_t process, uint64_t from, uint64_t to,
			struct log_resize *resizes, size_t capacity)
{
	sqlite3_stmt *rows =
		db_query(db,
			 "SELECT * FROM (SELECT log_offset, rows, cols FROM resizes"
			 " WHERE process = ?1 AND log_offset <= ?3"
			 " AND log_offset >= (SELECT coalesce(max(log_offset), 0) FROM resizes"
			 " WHERE process = ?1 AND log_offset <= ?2)"
			 " ORDER BY log_offset DESC LIMIT ?4) ORDER BY log_offset",
			 DB_INT(process), DB_INT(from), DB_INT(to), DB_INT(capacity));
	size_t count = 0;
	while (db_next(db, rows))
		resizes[count++] =
			(struct log_resize){db_column_size(rows, 0), sqlite3_column_int(rows, 1),
					    sqlite3_column_int(rows, 2)};
	return count;
}
