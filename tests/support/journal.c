#include "tests/support/journal.h"

#include "tests/support/fixture.h"
#include "tests/support/wait.h"

#include <sqlite3.h>
#include <sys/stat.h>

int64_t journal_query(const char *statement)
{
	sqlite3 *db;
	sqlite3_stmt *prepared;
	sqlite3_open_v2(state_path("sandbar.db"), &db, SQLITE_OPEN_READWRITE, NULL);
	sqlite3_busy_timeout(db, PATIENCE_MS);
	sqlite3_prepare_v2(db, statement, -1, &prepared, NULL);
	int step = sqlite3_step(prepared);
	require(step == SQLITE_ROW || step == SQLITE_DONE, "%s: %s", statement, sqlite3_errmsg(db));
	int64_t result = step == SQLITE_ROW ? sqlite3_column_int64(prepared, 0) : 0;
	sqlite3_finalize(prepared);
	sqlite3_close(db);
	return result;
}

static size_t size_of(const char *name)
{
	struct stat status;
	return stat(state_path(name), &status) == 0 ? (size_t)status.st_size : 0;
}

size_t journal_size(void)
{
	return size_of("sandbar.db") + size_of("sandbar.db-wal");
}
