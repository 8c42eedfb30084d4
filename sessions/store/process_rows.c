#include "sessions/store/process_rows.h"

#include "sessions/store/db.h"

#define SELECT_ROW                                                                                 \
	"SELECT key, sandbox, id, epoch, note, started_at, sequence, state, active, pid,"          \
	" stdout_bytes, stderr_bytes, exit_code, signal, reason, exit_stdout, exit_stderr,"        \
	" ended_at, closed_at, gap_from, gap_to, writers, session_warning, cut_short, blocked "    \
	"FROM "                                                                                    \
	"processes"

static const char *const state_names[] = {
	[PROCESS_STARTING] = "starting",
	[PROCESS_RUNNING] = "running",
	[PROCESS_EXITED] = "exited",
	[PROCESS_LOST] = "lost",
};

const char *process_state_name(enum process_state state)
{
	return state_names[state];
}

bool process_has_ended(const struct process_status *status)
{
	return status->state == PROCESS_EXITED || status->state == PROCESS_LOST;
}

void process_row_free(struct process_row *row)
{
	json_decref(row->note);
	json_decref(row->writers);
	json_decref(row->session_warning);
	json_decref(row->blocked);
	*row = (struct process_row){0};
}

bool process_row_insert(struct db *db, struct process_row *row, const char *note,
			const char *definition)
{
	int added = db_run(
		db,
		"INSERT INTO processes (sandbox, id, epoch, note, started_at, definition,"
		" start_key) VALUES (?, ?, ?, ?, ?, ?, nullif(?, '')) ON CONFLICT DO NOTHING",
		DB_INT(row->sandbox), DB_TEXT(row->id), DB_TEXT(row->epoch), DB_TEXT(note),
		DB_INT(row->started_at), DB_TEXT(definition), DB_TEXT(row->start_key));
	row->key = added > 0 ? sqlite3_last_insert_rowid(db->sqlite) : 0;
	return added > 0;
}

void process_row_update(struct db *db, int64_t key, const struct process_status *status,
			const char *writers)
{
	db_run(db,
	       "UPDATE processes SET sequence = ?, state = ?, active = ?, pid = ?, "
	       "stdout_bytes = ?, stderr_bytes = ?, exit_code = ?, signal = ?, reason = ?, "
	       "exit_stdout = ?, exit_stderr = ?, ended_at = ?, closed_at = ?, cut_short = ?, "
	       "writers = coalesce(?, writers), definition = NULL WHERE key = ?",
	       DB_INT(status->sequence), DB_TEXT(state_names[status->state]),
	       DB_INT(status->active), DB_INT(status->pid), DB_INT(status->size.stdout_bytes),
	       DB_INT(status->size.stderr_bytes), DB_INT(status->exit_code), DB_INT(status->signal),
	       DB_TEXT(status->reason), DB_INT(status->exit.stdout_bytes),
	       DB_INT(status->exit.stderr_bytes), DB_INT(status->ended_at),
	       DB_INT(status->closed_at), DB_INT(status->cut_short), DB_TEXT(writers), DB_INT(key));
}

void process_row_advance(struct db *db, int64_t key, const struct process_status *status)
{
	db_run(db,
	       "UPDATE processes SET sequence = ?, stdout_bytes = ?, stderr_bytes = ? WHERE key = "
	       "?",
	       DB_INT(status->sequence), DB_INT(status->size.stdout_bytes),
	       DB_INT(status->size.stderr_bytes), DB_INT(key));
}

void process_row_expect(struct db *db, int64_t key, uint64_t sequence)
{
	int64_t stored = db_number(db, "SELECT sequence FROM processes WHERE key = ?", DB_INT(key));
	if ((uint64_t)stored != sequence && db->failure.code == E_NONE)
		fail(&db->failure, E_CONFLICT, "the output before this is not stored");
}

void process_row_set_blocked(struct db *db, int64_t key, const json_t *targets)
{
	auto_free char *text = json_dumps(targets, JSON_COMPACT);
	db_run(db, "UPDATE processes SET blocked = ? WHERE key = ?", DB_TEXT(text), DB_INT(key));
}

void process_row_warn(struct db *db, int64_t key, const char *session_warning)
{
	db_run(db, "UPDATE processes SET session_warning = ? WHERE key = ?",
	       DB_TEXT(session_warning), DB_INT(key));
}

static bool next_row(struct db *db, sqlite3_stmt *rows, struct process_row *row)
{
	if (!db_next(db, rows))
		return false;
	struct process_status status = {
		.sequence = db_column_size(rows, 6),
		.state = (enum process_state)db_column_choice(rows, 7, state_names,
							      COUNT(state_names)),
		.active = sqlite3_column_int(rows, 8) != 0,
		.pid = sqlite3_column_int(rows, 9),
		.size = {db_column_size(rows, 10), db_column_size(rows, 11)},
		.exit_code = sqlite3_column_int(rows, 12),
		.signal = sqlite3_column_int(rows, 13),
		.exit = {db_column_size(rows, 15), db_column_size(rows, 16)},
		.ended_at = sqlite3_column_int64(rows, 17),
		.closed_at = sqlite3_column_int64(rows, 18),
		.cut_short = sqlite3_column_int(rows, 23) != 0,
	};
	db_column_copy(rows, 14, status.reason, sizeof status.reason);
	*row = (struct process_row){
		.key = sqlite3_column_int64(rows, 0),
		.sandbox = sqlite3_column_int64(rows, 1),
		.note = db_column_json(rows, 4),
		.started_at = sqlite3_column_int64(rows, 5),
		.status = status,
		.gap = {db_column_size(rows, 19), db_column_size(rows, 20)},
		.writers = db_column_json(rows, 21),
		.session_warning = json_string((const char *)sqlite3_column_text(rows, 22)),
		.blocked = db_column_json(rows, 24),
	};
	db_column_copy(rows, 2, row->id, sizeof row->id);
	db_column_copy(rows, 3, row->epoch, sizeof row->epoch);
	return true;
}

bool process_row_find(struct db *db, int64_t sandbox, const char *id, struct process_row *row)
{
	return next_row(db,
			db_query(db, SELECT_ROW " WHERE sandbox = ? AND id = ?", DB_INT(sandbox),
				 DB_TEXT(id)),
			row);
}

json_t *process_row_definition(struct db *db, int64_t key)
{
	sqlite3_stmt *row =
		db_query(db, "SELECT definition FROM processes WHERE key = ?", DB_INT(key));
	return db_next(db, row) ? db_column_json(row, 0) : NULL;
}

static void visit_rows(struct db *db, sqlite3_stmt *rows, process_row_fn *visit, void *context)
{
	for (struct process_row row; next_row(db, rows, &row);)
		visit(&row, context);
}

void process_rows_page(struct db *db, int64_t sandbox, bool only_active, int64_t before,
		       int64_t count, process_row_fn *visit, void *context)
{
#define PAGE " sandbox = ? AND key < ? ORDER BY key DESC LIMIT ?"
	const char *sql = only_active ? SELECT_ROW
				  " INDEXED BY active_processes WHERE active AND" PAGE
				      : SELECT_ROW " WHERE" PAGE;
	visit_rows(db, db_query(db, sql, DB_INT(sandbox), DB_INT(before), DB_INT(count)), visit,
		   context);
}

void process_rows_active(struct db *db, process_row_fn *visit, void *context)
{
	visit_rows(db,
		   db_query(db, SELECT_ROW
			    " INDEXED BY active_processes WHERE active ORDER BY sandbox, key"),
		   visit, context);
}
