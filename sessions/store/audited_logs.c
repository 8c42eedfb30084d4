#include "sessions/store/audited_logs.h"

#include "sessions/store/db.h"

#define SELECT_LOG                                                                                 \
	"SELECT p.key, s.key, s.tenant, s.id, s.uid, p.id, p.stdout_bytes, p.stderr_bytes,"        \
	" p.gap_from, p.gap_to, p.closed_at, p.event FROM"
#define JOINED " sandboxes s JOIN processes p ON p.sandbox = s.key"

static bool read_log(struct db *db, sqlite3_stmt *row, struct audited_log *log)
{
	if (!db_next(db, row))
		return false;
	*log = (struct audited_log){
		.process = sqlite3_column_int64(row, 0),
		.sandbox = sqlite3_column_int64(row, 1),
		.size = {db_column_size(row, 6), db_column_size(row, 7)},
		.gap = {db_column_size(row, 8), db_column_size(row, 9)},
		.closed = sqlite3_column_int64(row, 10) != 0,
		.event = sqlite3_column_int64(row, 11),
	};
	db_column_copy(row, 2, log->origin.tenant, ID_SIZE);
	db_column_copy(row, 3, log->origin.sandbox, ID_SIZE);
	db_column_copy(row, 4, log->origin.sandbox_uid, ID_SIZE);
	db_column_copy(row, 5, log->id, sizeof log->id);
	sqlite3_reset(row);
	return true;
}

bool audited_log_read(struct db *db, int64_t process, struct audited_log *log)
{
	return read_log(db, db_query(db, SELECT_LOG JOINED " WHERE p.key = ?", DB_INT(process)),
			log);
}

bool audited_log_find(struct db *db, const struct chain_event *event, const char *id,
		      struct audited_log *log)
{
	return read_log(db,
			db_query(db,
				 SELECT_LOG JOINED
				 " WHERE s.tenant = ? AND s.id = ? AND s.uid = ? AND p.id = ?",
				 DB_TEXT(event->tenant), DB_TEXT(event->sandbox),
				 DB_TEXT(event->sandbox_uid), DB_TEXT(id)),
			log);
}

bool audited_log_next(struct db *db, const char *tenant, struct audited_log *log)
{
	return read_log(db,
			db_query(db,
				 SELECT_LOG JOINED " WHERE s.key = ? AND p.key > ?"
						   " ORDER BY p.key LIMIT 1",
				 DB_INT(log->sandbox), DB_INT(log->process)),
			log) ||
	       read_log(db,
			db_query(db,
				 SELECT_LOG
				 " sandboxes s CROSS JOIN processes p ON p.sandbox = s.key"
				 " WHERE s.key > ? AND +s.tenant = ? ORDER BY s.key, p.key LIMIT 1",
				 DB_INT(log->sandbox), DB_TEXT(tenant)),
			log);
}

void audited_log_set_event(struct db *db, int64_t process, int64_t seq)
{
	db_run(db, "UPDATE processes SET event = ? WHERE key = ?", DB_INT(seq), DB_INT(process));
}

bool audited_sandbox_has_state(struct db *db, int64_t sandbox, const char *state)
{
	return db_number(db, "SELECT state = ? FROM sandboxes WHERE key = ?", DB_TEXT(state),
			 DB_INT(sandbox)) != 0;
}
