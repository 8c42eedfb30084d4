#include "sessions/store/intent_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/former_rows.h"

int64_t intent_row_insert(struct db *db, const struct event_origin *origin, const char *type,
			  const char *payload)
{
	bool is_purged = former_is_purged(db, origin->sandbox_uid);
	db_run(db, "INSERT INTO intents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
	       DB_TEXT(origin->tenant), DB_TEXT(origin->sandbox), DB_TEXT(origin->sandbox_uid),
	       DB_TEXT(origin->role), DB_TEXT(origin->token), DB_TEXT(type),
	       DB_TEXT(is_purged ? "{}" : payload));
	return sqlite3_last_insert_rowid(db->sqlite);
}

void intent_row_delete(struct db *db, int64_t key)
{
	db_run(db, "DELETE FROM intents WHERE key = ?", DB_INT(key));
}

void intent_rows_erase(struct db *db, const char *sandbox_uid)
{
	db_run(db, "UPDATE intents SET payload = '{}' WHERE sandbox_uid = ?", DB_TEXT(sandbox_uid));
}

void intent_rows_record(struct db *db)
{
	sqlite3_stmt *rows = db_query(db, "SELECT * FROM intents ORDER BY key");
	while (db_next(db, rows)) {
		struct event_origin origin;
		db_column_copy(rows, 1, origin.tenant, sizeof origin.tenant);
		db_column_copy(rows, 2, origin.sandbox, sizeof origin.sandbox);
		db_column_copy(rows, 3, origin.sandbox_uid, sizeof origin.sandbox_uid);
		db_column_copy(rows, 4, origin.role, sizeof origin.role);
		db_column_copy(rows, 5, origin.token, sizeof origin.token);
		event_append_text(db, &origin, db_column_text(rows, 6), db_column_text(rows, 7));
	}
	db_run(db, "DELETE FROM intents WHERE key > 0");
}
