#include "sessions/store/sandbox_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/log_trim.h"

static const char *const state_names[] = {
	[SANDBOX_STARTING] = "starting",     [SANDBOX_RUNNING] = "running",
	[SANDBOX_SUSPENDING] = "suspending", [SANDBOX_SUSPENDED] = "suspended",
	[SANDBOX_FAILED] = "failed",         [SANDBOX_DELETING] = "deleting",
	[SANDBOX_EXPIRED] = "expired",
};

static const char *const mode_names[] = {
	[SUSPEND_DISK] = "disk",
	[SUSPEND_FREEZE] = "freeze",
	[SUSPEND_MEMORY] = "memory",
};

const char *sandbox_state_name(enum sandbox_state state)
{
	return state_names[state];
}

const char *suspend_mode_name(enum suspend_mode mode)
{
	return mode_names[mode];
}

void sandbox_rows_each(struct db *db, void (*visit)(const struct sandbox_row *row))
{
	sqlite3_stmt *rows =
		db_query(db, "SELECT key, id, uid, backend, definition, state, reason, created_at,"
			     " stopped_at, changes, refusals, settings, tenant, mode, expires_at,"
			     " restoring, staged, rollback_key FROM sandboxes ORDER BY key");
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
			.mode = (enum suspend_mode)db_column_choice(rows, 13, mode_names,
								    COUNT(mode_names)),
			.expires_at = sqlite3_column_int64(rows, 14),
			.restoring = sqlite3_column_int64(rows, 15),
			.staged = sqlite3_column_int(rows, 16) != 0,
		};
		db_column_copy(rows, 1, row.id, sizeof row.id);
		db_column_copy(rows, 2, row.uid, sizeof row.uid);
		db_column_copy(rows, 3, row.backend, sizeof row.backend);
		db_column_copy(rows, 6, row.reason, sizeof row.reason);
		db_column_copy(rows, 12, row.tenant, sizeof row.tenant);
		db_column_copy(rows, 17, row.rollback_key, sizeof row.rollback_key);
		visit(&row);
	}
}

int64_t sandbox_row_insert(struct db *db, const struct sandbox_row *row, const char *definition,
			   const char *settings)
{
	db_run(db,
	       "INSERT INTO sandboxes (tenant, id, uid, backend, definition, settings, state,"
	       " created_at, expires_at, restoring, reason, stopped_at, mode, staged, rollback_key)"
	       " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, '', 0, 'disk', 0, '')",
	       DB_TEXT(row->tenant), DB_TEXT(row->id), DB_TEXT(row->uid), DB_TEXT(row->backend),
	       DB_TEXT(definition), DB_TEXT(settings), DB_TEXT(state_names[row->state]),
	       DB_INT(row->created_at), DB_INT(row->expires_at), DB_INT(row->restoring));
	return sqlite3_last_insert_rowid(db->sqlite);
}

void sandbox_row_redefine(struct db *db, const struct sandbox_row *row)
{
	auto_free char *definition = json_dumps(row->definition, JSON_COMPACT);
	auto_free char *settings = json_dumps(row->settings, JSON_COMPACT);
	db_run(db,
	       "UPDATE sandboxes SET tenant = ?, id = ?, definition = ?, settings = ?,"
	       " created_at = ?, expires_at = ? WHERE key = ?",
	       DB_TEXT(row->tenant), DB_TEXT(row->id), DB_TEXT(definition), DB_TEXT(settings),
	       DB_INT(row->created_at), DB_INT(row->expires_at), DB_INT(row->key));
}

void sandbox_row_update(struct db *db, const struct sandbox_row *row)
{
	db_run(db,
	       "UPDATE sandboxes SET state = ?, reason = ?, stopped_at = ?, mode = ?,"
	       " restoring = ?, staged = ?, rollback_key = ? WHERE key = ?",
	       DB_TEXT(state_names[row->state]), DB_TEXT(row->reason), DB_INT(row->stopped_at),
	       DB_TEXT(mode_names[row->mode]), DB_INT(row->restoring), DB_INT(row->staged),
	       DB_TEXT(row->rollback_key), DB_INT(row->key));
}

void sandbox_row_set_changes(struct db *db, int64_t key, const char *changes, int64_t expires_at)
{
	db_run(db, "UPDATE sandboxes SET changes = ?, expires_at = ? WHERE key = ?",
	       DB_TEXT(changes), DB_INT(expires_at), DB_INT(key));
}

void sandbox_row_set_times(struct db *db, int64_t key, const char *uid, int64_t created_at,
			   int64_t expires_at)
{
	db_run(db,
	       "UPDATE sandboxes SET created_at = ?, expires_at = ?"
	       " WHERE key = coalesce(nullif(?, 0), (SELECT key FROM sandboxes WHERE uid = ?))",
	       DB_INT(created_at), DB_INT(expires_at), DB_INT(key), DB_TEXT(uid));
}

void sandbox_row_set_refusals(struct db *db, int64_t key, const char *refusals)
{
	db_run(db, "UPDATE sandboxes SET refusals = ? WHERE key = ?", DB_TEXT(refusals),
	       DB_INT(key));
}

bool sandbox_row_delete_slice(struct db *db, int64_t key)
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
