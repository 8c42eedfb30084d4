#include "sessions/store/snapshot_rows.h"

#include "sessions/store/db.h"

void snapshot_rows_each(struct db *db, void (*visit)(const struct snapshot_row *row))
{
	sqlite3_stmt *rows =
		db_query(db, "SELECT key, tenant, id, uid, sandbox_id, sandbox_uid,"
			     " settings, whole, created_at FROM snapshots ORDER BY key");
	while (db_next(db, rows)) {
		struct snapshot_row row = {
			.key = sqlite3_column_int64(rows, 0),
			.settings = db_column_json(rows, 6),
			.whole = sqlite3_column_int(rows, 7) != 0,
			.created_at = sqlite3_column_int64(rows, 8),
		};
		db_column_copy(rows, 1, row.tenant, sizeof row.tenant);
		db_column_copy(rows, 2, row.id, sizeof row.id);
		db_column_copy(rows, 3, row.uid, sizeof row.uid);
		db_column_copy(rows, 4, row.sandbox_id, sizeof row.sandbox_id);
		db_column_copy(rows, 5, row.sandbox_uid, sizeof row.sandbox_uid);
		visit(&row);
	}
}

int64_t snapshot_row_insert(struct db *db, const struct snapshot_row *row)
{
	auto_free char *settings = json_dumps(row->settings, JSON_COMPACT);
	db_run(db,
	       "INSERT INTO snapshots (tenant, id, uid, sandbox_id, sandbox_uid, settings, whole,"
	       " created_at) VALUES (?, ?, ?, ?, ?, ?, 0, ?)",
	       DB_TEXT(row->tenant), DB_TEXT(row->id), DB_TEXT(row->uid), DB_TEXT(row->sandbox_id),
	       DB_TEXT(row->sandbox_uid), DB_TEXT(settings), DB_INT(row->created_at));
	return sqlite3_last_insert_rowid(db->sqlite);
}

void snapshot_row_complete(struct db *db, int64_t key, int64_t sandbox)
{
	db_run(db,
	       "INSERT INTO snapshot_sessions (snapshot, name, created_at, updated_at, state)"
	       " SELECT ?, name, created_at, updated_at, state FROM sessions WHERE sandbox = ?"
	       " ORDER BY key",
	       DB_INT(key), DB_INT(sandbox));
	db_run(db, "UPDATE snapshots SET whole = 1 WHERE key = ?", DB_INT(key));
}

void snapshot_row_restore(struct db *db, int64_t key, int64_t sandbox)
{
	db_run(db, "DELETE FROM sessions WHERE sandbox = ?", DB_INT(sandbox));
	db_run(db,
	       "INSERT INTO sessions (sandbox, name, created_at, updated_at, state)"
	       " SELECT ?, name, created_at, updated_at, state FROM snapshot_sessions"
	       " WHERE snapshot = ? ORDER BY rowid",
	       DB_INT(sandbox), DB_INT(key));
	db_run(db, "UPDATE sandboxes SET restoring = 0, staged = 0 WHERE key = ?", DB_INT(sandbox));
}

void snapshot_row_break(struct db *db, int64_t key)
{
	db_run(db, "UPDATE snapshots SET whole = 0 WHERE key = ?", DB_INT(key));
}

void snapshot_row_delete(struct db *db, int64_t key)
{
	db_run(db, "DELETE FROM snapshot_sessions WHERE snapshot = ?", DB_INT(key));
	db_run(db, "DELETE FROM snapshots WHERE key = ?", DB_INT(key));
}
