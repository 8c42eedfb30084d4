#include "sessions/store/session_rows.h"

#include "base/link.h"
#include "sessions/store/db.h"

/* JSON may need six bytes for one, and removals come on top of the state. */
#define REPORT_BYTES_MAX (8 * LINK_SESSION_STATE_MAX)

#define SELECT_ROW "SELECT key, name, state, created_at, updated_at FROM sessions"

bool session_join(struct db *db, int64_t sandbox, const char *name, int64_t process, int64_t now)
{
#define FIND_KEY "SELECT key FROM sessions WHERE sandbox = ? AND name = ?"
	int64_t key = db_number(db, FIND_KEY, DB_INT(sandbox), DB_TEXT(name));
	bool is_new = key == 0;
	if (is_new) {
		db_run(db,
		       "INSERT INTO sessions (sandbox, name, created_at, updated_at, state)"
		       " VALUES (?1, ?2, ?3, ?3, '{}')",
		       DB_INT(sandbox), DB_TEXT(name), DB_INT(now));
		key = sqlite3_last_insert_rowid(db->sqlite);
	}
	db_run(db, "UPDATE processes SET session = ? WHERE key = ?", DB_INT(key), DB_INT(process));
	return is_new;
}

void session_touch(struct db *db, int64_t sandbox, const char *name, int64_t now)
{
	db_run(db, "UPDATE sessions SET updated_at = ? WHERE sandbox = ? AND name = ?", DB_INT(now),
	       DB_INT(sandbox), DB_TEXT(name));
}

void session_rows_expire(struct db *db, int64_t sandbox, const char *pattern, int64_t before)
{
	db_run(db,
	       "DELETE FROM sessions WHERE key IN (SELECT key FROM sessions WHERE sandbox = ?1"
	       " AND updated_at < ?3 AND name GLOB ?2 AND key NOT IN (SELECT session FROM processes"
	       " WHERE sandbox = ?1 AND active AND session IS NOT NULL) LIMIT 64)",
	       DB_INT(sandbox), DB_TEXT(pattern), DB_INT(before));
}

static bool read_row(struct db *db, sqlite3_stmt *rows, struct session_row *row)
{
	if (!db_next(db, rows))
		return false;
	json_t *state = db_column_json(rows, 2);
	*row = (struct session_row){
		.key = sqlite3_column_int64(rows, 0),
		.state = state != NULL ? state : json_object(),
		.state_bytes = sqlite3_column_bytes(rows, 2),
		.created_at = sqlite3_column_int64(rows, 3),
		.updated_at = sqlite3_column_int64(rows, 4),
	};
	db_column_copy(rows, 1, row->name, sizeof row->name);
	sqlite3_reset(rows);
	return true;
}

bool session_of_process(struct db *db, int64_t process, struct session_row *row)
{
	return read_row(db,
			db_query(db,
				 SELECT_ROW
				 " WHERE key = (SELECT session FROM processes WHERE key = ?)",
				 DB_INT(process)),
			row);
}

bool session_find(struct db *db, int64_t sandbox, const char *name, struct session_row *row)
{
	return read_row(db,
			db_query(db, SELECT_ROW " WHERE sandbox = ? AND name = ?", DB_INT(sandbox),
				 DB_TEXT(name)),
			row);
}

bool session_find_after(struct db *db, int64_t sandbox, int64_t key, struct session_row *row)
{
	return read_row(db,
			db_query(db,
				 SELECT_ROW " WHERE sandbox = ? AND key > ? ORDER BY key LIMIT 1",
				 DB_INT(sandbox), DB_INT(key)),
			row);
}

bool session_delete(struct db *db, int64_t sandbox, const char *name)
{
	return db_run(db, "DELETE FROM sessions WHERE sandbox = ? AND name = ?", DB_INT(sandbox),
		      DB_TEXT(name)) > 0;
}

bool session_claim_move(struct db *db, int64_t key, int64_t process)
{
	return db_run(db, "UPDATE sessions SET moved_by = ?2 WHERE key = ?1 AND moved_by <= ?2",
		      DB_INT(key), DB_INT(process)) > 0;
}

void session_save(struct db *db, int64_t key, const json_t *state, int64_t now)
{
	auto_free char *text = json_dumps(state, JSON_COMPACT);
	db_run(db, "UPDATE sessions SET state = ?, updated_at = ? WHERE key = ?", DB_TEXT(text),
	       DB_INT(now), DB_INT(key));
}

void session_report_append(struct db *db, int64_t process, const struct buf *part)
{
	int64_t offset = db_number(db,
				   "SELECT start + length(part) FROM session_reports"
				   " WHERE process = ? ORDER BY start DESC LIMIT 1",
				   DB_INT(process));
	if ((size_t)offset + part->length <= REPORT_BYTES_MAX)
		db_run(db, "INSERT INTO session_reports (process, start, part) VALUES (?, ?, ?)",
		       DB_INT(process), DB_INT(offset), DB_BLOB(part->data, part->length));
}

void session_report_take(struct db *db, int64_t process, struct buf *report)
{
	sqlite3_stmt *rows =
		db_query(db, "SELECT part FROM session_reports WHERE process = ? ORDER BY start",
			 DB_INT(process));
	while (db_next(db, rows)) {
		const void *part = sqlite3_column_blob(rows, 0);
		buf_append(report, part, (size_t)sqlite3_column_bytes(rows, 0));
	}
	if (report->length > 0)
		db_run(db, "DELETE FROM session_reports WHERE process = ?", DB_INT(process));
}
