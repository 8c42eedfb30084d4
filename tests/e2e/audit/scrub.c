/* The scrubber writes to SQLite's pages itself, so it gets a database of every shape: small pages
 * for many slices, every kind of tree with overflow, and no secure_delete to help it. */
#include "sessions/store/scrub.h"
#include "sessions/store/db.h"
#include "tests/support/e2e.h"

#define MARKER "gone"
#define ROWS 3000

static struct db db;
static struct random randomness;

static void settle(void)
{
	struct error err;
	require(db_settle(&db, &err) == 0, "%s", err.message);
}

static int on_commit(void *context, sqlite3 *sqlite, const char *name, int frames)
{
	scrub_note_commit(&db, frames);
	return SQLITE_OK;
}

/* A row is one word over and over, and knows its length. */
static void insert(const char *word)
{
	static uint8_t data[8000];
	size_t size = 4 * (1 + random_below(&randomness, random_below(&randomness, 8) ? 40 : 2000));
	for (size_t i = 0; i < size; i++)
		data[i] = (uint8_t)word[i % 4];
	int64_t id = (int64_t)random_below(&randomness, 1000000000);
	db_run(&db, "REPLACE INTO plain VALUES (?, ?, ?)", DB_INT(id), DB_INT(size),
	       DB_BLOB(data, size));
	db_run(&db, "REPLACE INTO keyed VALUES (?, ?, ?)", DB_INT(id), DB_INT(size),
	       DB_BLOB(data, size));
}

static void churn(void)
{
	db_script(&db, "BEGIN");
	for (int i = 0; i < 40; i++)
		insert("kept");
	int64_t doomed = (int64_t)random_below(&randomness, 50);
	db_run(&db, "DELETE FROM plain WHERE id % 50 = ?", DB_INT(doomed));
	db_run(&db, "DELETE FROM keyed WHERE id % 50 = ?", DB_INT(doomed));
	db_script(&db, "COMMIT; PRAGMA incremental_vacuum(60)");
}

static bool files_hold_marker(void)
{
	const struct buf *files[] = {file_content("db"), file_content("db-wal")};
	for (size_t i = 0; i < COUNT(files); i++)
		if (files[i]->length > 0 &&
		    memmem(files[i]->data, files[i]->length, MARKER, 4) != NULL)
			return true;
	return false;
}

static void check_seed(uint64_t seed)
{
	randomness = (struct random){seed};
	db_script(&db, "BEGIN");
	for (int i = 0; i < ROWS; i++)
		insert(i % 2 == 0 ? MARKER : "kept");
	db_script(&db, "DELETE FROM plain WHERE instr(data, x'676f'); "
		       "DELETE FROM keyed WHERE instr(data, x'676f'); COMMIT");
	churn();
	sqlite3_wal_checkpoint_v2(db.sqlite, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
	require(files_hold_marker());

	int slices = 1;
	for (; !scrub_slice(&db); slices++) {
		settle();
		churn();
	}
	require(slices > 2);
	churn();
	require(!files_hold_marker(), "seed %d", (int)seed);
	assert_number(db_number(&db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"),
		      1);
	assert_number(db_number(&db, "SELECT count(*) > 0 AND min(length(data) = size AND "
				     "replace(hex(data), '6B657074', '') = '') FROM "
				     "(SELECT * FROM plain UNION ALL SELECT * FROM keyed)"),
		      1);
	settle();
}

static struct db outsider;
static int (*real_read)(sqlite3_file *, void *, int, sqlite3_int64);
static int outside_tries;
static int outside_commits;

/* Another program changes each page just after the scrubber has read it. */
static int read_and_interfere(sqlite3_file *file, void *into, int length, sqlite3_int64 offset)
{
	int status = real_read(file, into, length, offset);
	if (length == 1024 && offset > 2048) {
		outside_tries++;
		outside_commits +=
			sqlite3_exec(outsider.sqlite,
				     "INSERT INTO t VALUES ('kept'); PRAGMA wal_checkpoint", NULL,
				     NULL, NULL) == SQLITE_OK;
	}
	return status;
}

E2E(scrub, undoes_no_commit_of_another_program)
{
	struct error err;
	require(db_open(&db, "db", &err) == 0 && db_open(&outsider, "db", &err) == 0);
	sqlite3_busy_timeout(outsider.sqlite, 0);
	db_script(&db,
		  "PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL;"
		  "PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF; CREATE TABLE u (a);"
		  "CREATE TABLE t (a); INSERT INTO t VALUES ('kept'), ('" MARKER " " MARKER "');"
		  "DELETE FROM t WHERE a != 'kept'");
	sqlite3_file *file;
	sqlite3_file_control(db.sqlite, "main", SQLITE_FCNTL_FILE_POINTER, &file);
	const sqlite3_io_methods *real = file->pMethods;
	sqlite3_io_methods methods = *real;
	real_read = methods.xRead;
	methods.xRead = read_and_interfere;
	file->pMethods = &methods;
	require(scrub_slice(&db));
	file->pMethods = real;
	require(outside_tries > 0);
	assert_number(db_number(&db, "SELECT count(*) FROM t"), 1 + outside_commits);
	db_close(&outsider);
	db_close(&db);
}

E2E(scrub, leaves_nothing_deleted_and_all_else_while_rows_come_and_go)
{
	struct error err;
	require(db_open(&db, "db", &err) == 0);
	db_script(&db,
		  "PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL;"
		  "PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF; PRAGMA synchronous = OFF;"
		  "CREATE TABLE plain (id INTEGER PRIMARY KEY, size, data);"
		  "CREATE INDEX by_data ON plain (size, data);"
		  "CREATE TABLE keyed (id PRIMARY KEY, size, data) WITHOUT ROWID");
	sqlite3_wal_hook(db.sqlite, on_commit, NULL);
	for (uint64_t seed = 1; seed <= 3; seed++)
		check_seed(seed);
	db_close(&db);
}
