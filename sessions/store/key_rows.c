#include "sessions/store/key_rows.h"

#include "sessions/store/db.h"

bool key_row_find(struct db *db, const char *key, struct key_row *row)
{
	sqlite3_stmt *found = db_query(db,
				       "SELECT fingerprint, sandbox_uid, created_at, result"
				       " FROM idempotency_keys WHERE key = ?",
				       DB_TEXT(key));
	if (!db_next(db, found))
		return false;
	text_copy(row->key, sizeof row->key, key);
	db_column_copy(found, 0, row->fingerprint, sizeof row->fingerprint);
	db_column_copy(found, 1, row->sandbox_uid, sizeof row->sandbox_uid);
	row->created_at = sqlite3_column_int64(found, 2);
	row->result = db_column_json(found, 3);
	return true;
}

void key_row_insert(struct db *db, const struct key_row *row)
{
	db_run(db, "INSERT INTO idempotency_keys VALUES (?, ?, ?, ?, NULL)", DB_TEXT(row->key),
	       DB_TEXT(row->fingerprint), DB_TEXT(row->sandbox_uid), DB_INT(row->created_at));
}

void key_row_set_result(struct db *db, const char *key, const char *result)
{
	db_run(db, "UPDATE idempotency_keys SET result = ? WHERE key = ?", DB_TEXT(result),
	       DB_TEXT(key));
}

void key_row_delete(struct db *db, const char *key)
{
	db_run(db, "DELETE FROM idempotency_keys WHERE key = ?", DB_TEXT(key));
}

bool key_rows_erase(struct db *db, const char *sandbox_uid, char after[ID_SIZE])
{
	char last[ID_SIZE] = "~"; /* past every key */
	sqlite3_stmt *row = db_query(
		db,
		"SELECT key FROM idempotency_keys WHERE key > ? ORDER BY key LIMIT 1 OFFSET 2048",
		DB_TEXT(after));
	bool has_more = db_next(db, row);
	if (has_more)
		db_column_copy(row, 0, last, sizeof last);
	sqlite3_reset(row);
	/* A create's key has the uid only in its result. A delete's has nothing to erase. */
#define ABOUT_IT " WHERE key > ?1 AND key <= ?2 AND (sandbox_uid = ?3 OR instr(result, ?3))"
	db_run(db, "DELETE FROM idempotency_keys" ABOUT_IT " AND key GLOB 'memo-*'", DB_TEXT(after),
	       DB_TEXT(last), DB_TEXT(sandbox_uid));
	db_run(db,
	       "UPDATE idempotency_keys SET fingerprint = '', result = '{\"purged\":true}'" ABOUT_IT
	       " AND instr(result, '\"result\"')",
	       DB_TEXT(after), DB_TEXT(last), DB_TEXT(sandbox_uid));
	text_copy(after, ID_SIZE, last);
	return !has_more;
}

bool key_rows_expire(struct db *db, int64_t before)
{
	return db_run(db,
		      "DELETE FROM idempotency_keys WHERE key IN"
		      " (SELECT key FROM idempotency_keys WHERE created_at < ? LIMIT 256)",
		      DB_INT(before)) > 0;
}
