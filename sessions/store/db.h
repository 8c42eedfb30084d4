/* One SQLite connection, used by one thread at a time. The first failure sticks: later statements
 * do nothing and give no rows, so a job needs no checks of its own. */
#pragma once

#include "base/json.h"
#include "base/map.h"

#include <sqlite3.h>

struct db {
	sqlite3 *sqlite;
	struct map statements; /* by the address of their text */
	struct error failure;
	bool has_new_events; /* of the audit trail */
};

struct db_value {
	int type;
	int64_t integer;
	const void *bytes;
	size_t length;
};

/* Text and blobs are not copied: they must outlive the statement's last row. NULL text is NULL. */
#define DB_INT(value)                                                                              \
	{                                                                                          \
		.type = SQLITE_INTEGER, .integer = (int64_t)(value)                                \
	}
#define DB_TEXT(text)                                                                              \
	{                                                                                          \
		.type = SQLITE_TEXT, .bytes = (text)                                               \
	}
#define DB_BLOB(data, size)                                                                        \
	{                                                                                          \
		.type = SQLITE_BLOB, .bytes = (data), .length = (size)                             \
	}
#define DB_VALUES(...) ((const struct db_value[]){{0}, ##__VA_ARGS__, {0}} + 1)

int db_open(struct db *db, const char *path, struct error *err);
void db_close(struct db *db);

/* `sql` must be a constant. Read the rows with db_next. */
#define db_query(db, sql, ...) db_bind(db, sql, DB_VALUES(__VA_ARGS__))
bool db_next(struct db *db, sqlite3_stmt *rows);
/* Runs a statement to its end. Returns how many rows it changed. */
#define db_run(db, sql, ...) db_drain(db, db_query(db, sql, ##__VA_ARGS__))
/* The first column of the first row, or 0. */
#define db_number(db, sql, ...) db_first_number(db, db_query(db, sql, ##__VA_ARGS__))
/* Runs any number of statements, which are not kept prepared. */
void db_script(struct db *db, const char *sql);
/* A checkpoint that restarts or truncates, and soon gives up on a reader such as a backup. Returns
 * SQLite's status. */
int db_empty_wal(struct db *db, int mode);
/* SQLite's own handle, or NULL if the WAL is not open. */
sqlite3_file *db_wal_file(struct db *db);

uint64_t db_column_size(sqlite3_stmt *row, int column);
/* Empty for NULL. It lasts until the next row. */
const char *db_column_text(sqlite3_stmt *row, int column);
void db_column_copy(sqlite3_stmt *row, int column, char *text, size_t size);
/* The index of the column's text in `names`, or 0. */
size_t db_column_choice(sqlite3_stmt *row, int column, const char *const *names, size_t count);
/* NULL for NULL. */
json_t *db_column_json(sqlite3_stmt *row, int column);

/* Gives E_NO_SPACE. */
int db_fail_full(struct error *err);
/* Gives E_UNAVAILABLE. */
int db_fail_sync(struct error *err);
/* Ends every open statement. If something failed, rolls back, gives the failure and forgets it. */
int db_settle(struct db *db, struct error *err);

sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values);
int db_drain(struct db *db, sqlite3_stmt *rows);
int64_t db_first_number(struct db *db, sqlite3_stmt *rows);
