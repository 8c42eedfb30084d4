#include "sessions/store/migrate.h"

#include "schema/schema.h"

/* These shape the file, so they count only before the first table exists. */
#define FORMAT "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL"

int migrate(struct db *db, const char *path, struct error *err)
{
	int64_t known = 0;
	while (schema_migrations[known] != NULL)
		known++;

	/* Closing would otherwise fold the WAL into a database that we are about to refuse. */
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
	int64_t version = db_number(db, "PRAGMA user_version");
	if (db_settle(db, err) < 0)
		return error_wrap(err, "cannot read %s", path);
	if (version < 0 || version > known)
		return fail(err, E_UNSUPPORTED,
			    "%s is from a newer release (format %lld; this one knows %lld): "
			    "upgrade Sandbar, or use another --state",
			    path, (long long)version, (long long)known);
	sqlite3_db_config(db->sqlite, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);

	if (version == 0)
		db_script(db, FORMAT);
	/* Each time, since a backup is made without it. */
	db_script(db, "PRAGMA journal_mode = WAL");
	for (; version < known; version++) {
		auto_free char *script =
			mem_printf("BEGIN; %s\n; PRAGMA user_version = %lld; COMMIT",
				   schema_migrations[version], (long long)version + 1);
		db_script(db, script);
	}
	return db_settle(db, err) < 0 ? error_wrap(err, "cannot set up %s", path) : 0;
}
