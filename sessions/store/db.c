#include "sessions/store/db.h"

#include <errno.h>
#include <string.h>

#define BUSY_TIMEOUT_MS 500
/* Enough for the server's own readers. No commit is made meanwhile. */
#define READERS_WAIT_MS 100

int db_fail_full(struct error *err)
{
	return fail(err, E_NO_SPACE,
		    "the server's disk is full; free some space, or delete a sandbox");
}

int db_fail_sync(struct error *err)
{
	return fail(err, E_UNAVAILABLE,
		    "the server's disk failed to sync, so the server stops; check the disk, start "
		    "the server again, and repeat the call");
}

static void note_failure(struct db *db)
{
	if (db->failure.code != E_NONE)
		return;
	/* sqlite3_system_errno is not set by a COMMIT. */
	int cause = errno;
	int status = sqlite3_errcode(db->sqlite);
	if (sqlite3_extended_errcode(db->sqlite) == SQLITE_IOERR_FSYNC)
		db_fail_sync(&db->failure);
	else if (status == SQLITE_FULL ||
		 (status == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT)))
		db_fail_full(&db->failure);
	else if (status == SQLITE_IOERR)
		fail(&db->failure, E_UNAVAILABLE,
		     "the server's disk failed (%s); check it, and repeat the call",
		     strerror(cause != 0 ? cause : EIO));
	else
		fail(&db->failure, E_INTERNAL, "the journal failed: %s",
		     sqlite3_errmsg(db->sqlite));
}

int db_open(struct db *db, const char *path, struct error *err)
{
	*db = (struct db){0};
	int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
	if (sqlite3_open_v2(path, &db->sqlite, flags, NULL) != SQLITE_OK)
		return fail(err, E_INTERNAL, "cannot open %s: %s", path,
			    sqlite3_errmsg(db->sqlite));
	sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
	sqlite3_wal_autocheckpoint(db->sqlite, 0);
	return 0;
}

void db_close(struct db *db)
{
	if (db->sqlite == NULL)
		return;
	for (sqlite3_stmt *statement; (statement = sqlite3_next_stmt(db->sqlite, NULL)) != NULL;)
		sqlite3_finalize(statement);
	map_clear(&db->statements);
	sqlite3_close(db->sqlite);
	db->sqlite = NULL;
}

static sqlite3_stmt *prepared(struct db *db, const char *sql)
{
	uintptr_t address = (uintptr_t)sql;
	sqlite3_stmt *statement = map_get(&db->statements, NUMBER_KEY(address));
	if (statement != NULL)
		sqlite3_reset(statement);
	else if (sqlite3_prepare_v3(db->sqlite, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement,
				    NULL) == SQLITE_OK)
		map_put(&db->statements, NUMBER_KEY(address), statement);
	else
		note_failure(db);
	return statement;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct db_value *value)
{
	switch (value->type) {
	case SQLITE_INTEGER:
		return sqlite3_bind_int64(statement, index, value->integer);
	case SQLITE_TEXT:
		return sqlite3_bind_text(statement, index, value->bytes, -1, SQLITE_STATIC);
	default:
		return sqlite3_bind_blob64(statement, index, value->bytes, value->length,
					   SQLITE_STATIC);
	}
}

sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values)
{
	sqlite3_stmt *statement = db->failure.code == E_NONE ? prepared(db, sql) : NULL;
	for (int i = 0; statement != NULL && values[i].type != 0; i++)
		if (bind_value(statement, i + 1, &values[i]) != SQLITE_OK)
			note_failure(db);
	return statement;
}

bool db_next(struct db *db, sqlite3_stmt *rows)
{
	if (db->failure.code != E_NONE)
		return false;
	int status = sqlite3_step(rows);
	if (status != SQLITE_ROW && status != SQLITE_DONE)
		note_failure(db);
	return status == SQLITE_ROW;
}

int db_drain(struct db *db, sqlite3_stmt *rows)
{
	while (db_next(db, rows))
		continue;
	return db->failure.code == E_NONE ? sqlite3_changes(db->sqlite) : 0;
}

int64_t db_first_number(struct db *db, sqlite3_stmt *rows)
{
	int64_t number = db_next(db, rows) ? sqlite3_column_int64(rows, 0) : 0;
	sqlite3_reset(rows);
	return number;
}

void db_script(struct db *db, const char *sql)
{
	if (db->failure.code == E_NONE &&
	    sqlite3_exec(db->sqlite, sql, NULL, NULL, NULL) != SQLITE_OK)
		note_failure(db);
}

int db_empty_wal(struct db *db, int mode)
{
	sqlite3_busy_timeout(db->sqlite, READERS_WAIT_MS);
	int status = sqlite3_wal_checkpoint_v2(db->sqlite, NULL, mode, NULL, NULL);
	sqlite3_busy_timeout(db->sqlite, BUSY_TIMEOUT_MS);
	return status;
}

sqlite3_file *db_wal_file(struct db *db)
{
	sqlite3_file *wal = NULL;
	sqlite3_file_control(db->sqlite, "main", SQLITE_FCNTL_JOURNAL_POINTER, &wal);
	return wal != NULL && wal->pMethods != NULL ? wal : NULL;
}

uint64_t db_column_size(sqlite3_stmt *row, int column)
{
	return (uint64_t)sqlite3_column_int64(row, column);
}

const char *db_column_text(sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);
	return text != NULL ? text : "";
}

void db_column_copy(sqlite3_stmt *row, int column, char *text, size_t size)
{
	text_copy(text, size, db_column_text(row, column));
}

size_t db_column_choice(sqlite3_stmt *row, int column, const char *const *names, size_t count)
{
	const char *value = db_column_text(row, column);
	for (size_t i = 0; i < count; i++)
		if (strcmp(names[i], value) == 0)
			return i;
	return 0;
}

json_t *db_column_json(sqlite3_stmt *row, int column)
{
	const char *text = (const char *)sqlite3_column_text(row, column);
	return text == NULL ? NULL : json_loads(text, JSON_ALLOW_NUL, NULL);
}

int db_settle(struct db *db, struct error *err)
{
	for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(db->sqlite, each)) != NULL;)
		if (sqlite3_stmt_busy(each))
			sqlite3_reset(each);
	if (db->failure.code == E_NONE)
		return 0;
	*err = db->failure;
	db->failure.code = E_NONE;
	if (!sqlite3_get_autocommit(db->sqlite))
		sqlite3_exec(db->sqlite, "ROLLBACK", NULL, NULL, NULL);
	return -1;
}
