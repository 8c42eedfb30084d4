#include "sessions/store/clock_rows.h"

#include "sessions/store/db.h"

void clock_rows_each(struct db *db, void (*visit)(struct clock_jump jump))
{
	sqlite3_stmt *rows = db_query(db, "SELECT from_ms, to_ms FROM clock_jumps ORDER BY key");
	while (db_next(db, rows))
		visit((struct clock_jump){sqlite3_column_int64(rows, 0),
					  sqlite3_column_int64(rows, 1)});
}

void clock_row_add(struct db *db, struct clock_jump jump)
{
	db_run(db, "INSERT INTO clock_jumps VALUES (NULL, ?, ?)", DB_INT(jump.from_ms),
	       DB_INT(jump.to_ms));
	db_run(db, "DELETE FROM clock_jumps WHERE key <= last_insert_rowid() - ?",
	       DB_INT(CLOCK_JUMPS_MAX));
}
