#include "sessions/store/sandbox_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/log_trim.h"

static const char *const state_names[] = {
	[SANDBOX_STARTING] = "starting",     [SANDBOX_RUNNING] = "running",
	[SANDBOX_SUSPENDING] = "suspending", [SANDBOX_SUSPENDED] = "suspended",
	[SANDBOX_FAILED] = "failed",         [SANDBOX_DELETING] = "deleting",
};

const char *sandbox_state_name(enum sandbox_state state)
{
	return state_names[state];
}

void sandbox_rows_each(struct db *db, void (*visit)(const struct sandbox_row *row))
{
	sqlite3_stmt *rows = db_query(db, "SELECT key, id, uid, backend, definition, state, reason,"
					  " created_at, stopped_at, changes, refusals, settings, "
					  "tenant FROM sandboxes ORDER BY key");
	while (db_next(db, rows)) {
		struct sandbox_row row = {
			.key = sqlite3_column_int64(rows, 0),
			.definition = db_column_json(rows, 4),
			.state = (enum sandbox_state)db_column_choice(rows, 5, state_names,
								      COUNT(state_names)),
			.created_at = sqlite3_column_int64(rows, 7),
			.stopped_at = sqlite3_column_int64(rows, 8),
			.changes = db_column_json(rows, 9),
			.refusals = db_column_json(rows, 10),
			.settings = db_column_json(rows, 11),
		};
		db_column_copy(rows, 1, row.id, sizeof row.id);
		db_column_copy(rows, 2, row.uid, sizeof row.uid);
		db_column_copy(rows, 3, row.backend, sizeof row.backend);
		db_column_copy(rows, 6, row.reason, sizeof row.reason);
		db_column_copy(rows, 12, row.tenant, sizeof row.tenant);
		visit(&row);
	}
}

int64_t sandbox_row_insert(struct db *db, const struct sandbox_row *row, const char *definition,
			   const char *settings)
{
	db_run(db,
	       "INSERT INTO sandboxes (id, uid, backend, definition, state, reason, created_at,"
	       " stopped_at, settings, tenant) VALUES (?, ?, ?, ?, ?, '', ?, 0, ?, ?)",
	       DB_TEXT(row->id), DB_TEXT(row->uid), DB_TEXT(row->backend), DB_TEXT(definition),
	       DB_TEXT(state_names[row->state]), DB_INT(row->created_at), DB_TEXT(settings),
	       DB_TEXT(row->tenant));
	return sqlite3_last_insert_rowid(db->sqlite);
}

void sandbox_row_update(struct db *db, const struct sandbox_row *row)
{
	db_run(db, "UPDATE sandboxes SET state = ?, reason = ?, stopped_at = ? WHERE key = ?",
	       DB_TEXT(state_names[row->state]), DB_TEXT(row->reason), DB_INT(row->stopped_at),
	       DB_INT(row->key));
}

void sandbox_row_set_changes(struct db *db, int64_t key, const char *changes)
{
	db_run(db, "UPDATE sandboxes SET changes = ? WHERE key = ?", DB_TEXT(changes), DB_INT(key));
}

void sandbox_row_set_refusals(struct db *db, int64_t key, const char *refusals)
{
	db_run(db, "UPDATE sandboxes SET refusals = ? WHERE key = ?", DB_TEXT(refusals),
	       DB_INT(key));
}

bool sandbox_row_purge(struct db *db, int64_t key)
{
	for (int64_t budget = TRIM_SLICE_BYTES; budget > 0; budget -= TRIM_ROW_COST) {
		int64_t process =
			db_number(db, "SELECT key FROM processes WHERE sandbox = ?", DB_INT(key));
		if (process == 0) {
			db_run(db, "DELETE FROM sessions WHERE sandbox = ?", DB_INT(key));
			db_run(db, "DELETE FROM sandboxes WHERE key = ?", DB_INT(key));
			return true;
		}
		log_drop_all(db, process, &budget);
		if (budget > 0) {
			db_run(db, "DELETE FROM session_reports WHERE process = ?",
			       DB_INT(process));
			db_run(db, "DELETE FROM resizes WHERE process = ?", DB_INT(process));
			db_run(db, "DELETE FROM processes WHERE key = ?", DB_INT(process));
		}
	}
	return false;
}
