#include "tests/e2e/upgrade/release.h"

#include "tests/support/e2e.h"

#include <glob.h>
#include <sqlite3.h>
#include <sys/stat.h>

/* No flag makes them last over a day. The WAL is left for the server to recover. */
static void renew_idempotency_keys(void)
{
	sqlite3 *db;
	sqlite3_open(state_path("sandbar.db"), &db);
	sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	const char *update =
		text("UPDATE idempotency_keys SET created_at = %lld", (long long)clock_wall_ms());
	require(sqlite3_exec(db, update, NULL, NULL, NULL) == SQLITE_OK, "%s", sqlite3_errmsg(db));
	sqlite3_close(db);
}

void each_release(void (*check)(const char *folder))
{
	glob_t found;
	require(glob(source_path("tests/e2e/upgrade/releases/*"), 0, NULL, &found) == 0);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		const char *folder = text("%s", found.gl_pathv[i]);
		require(mkdir(fixture.state, 0700) == 0);
		assert_exit(program_run("tar", "-xzpf", text("%s/state.tar.gz", folder),
					"--no-same-owner", "-C", fixture.state),
			    0);
		renew_idempotency_keys();
		check(folder);
		server_stop();
		assert_exit(program_run("rm", "-r", fixture.state), 0);
	}
	globfree(&found);
}
