#include "sessions/store/access_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/log_trim.h"

#include <string.h>

static const char *const role_names[] = {
	[ROLE_ANONYMOUS] = "anonymous", [ROLE_VIEWER] = "viewer",     [ROLE_USER] = "user",
	[ROLE_ADMIN] = "admin",         [ROLE_OPERATOR] = "operator", [ROLE_SERVER] = "server",
};

const char *role_name(enum role role)
{
	return role_names[role];
}

enum role role_from_name(const char *name)
{
	for (enum role role = ROLE_VIEWER; role <= ROLE_OPERATOR; role++)
		if (strcmp(role_names[role], name) == 0)
			return role;
	return ROLE_ANONYMOUS;
}

void token_rows_each(struct db *db, void (*visit)(const struct token_row *row))
{
	sqlite3_stmt *rows =
		db_query(db, "SELECT key, id, hash, tenant, role, name, sandbox, sandbox_uid,"
			     " created_by, created_at, expires_at FROM tokens ORDER BY key");
	while (db_next(db, rows)) {
		struct token_row row = {.key = sqlite3_column_int64(rows, 0),
					.created_at = sqlite3_column_int64(rows, 9),
					.expires_at = sqlite3_column_int64(rows, 10)};
		struct caller *caller = &row.caller;
		db_column_copy(rows, 1, caller->token, sizeof caller->token);
		db_column_copy(rows, 2, row.hash, sizeof row.hash);
		db_column_copy(rows, 3, caller->tenant, sizeof caller->tenant);
		caller->role = role_from_name(db_column_text(rows, 4));
		db_column_copy(rows, 5, row.name, sizeof row.name);
		db_column_copy(rows, 6, caller->sandbox, sizeof caller->sandbox);
		db_column_copy(rows, 7, caller->sandbox_uid, sizeof caller->sandbox_uid);
		db_column_copy(rows, 8, row.created_by, sizeof row.created_by);
		visit(&row);
	}
}

void token_row_insert(struct db *db, struct token_row *row)
{
	const struct caller *caller = &row->caller;
	db_run(db, "INSERT INTO tokens VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
	       DB_TEXT(caller->token), DB_TEXT(row->hash), DB_TEXT(caller->tenant),
	       DB_TEXT(role_name(caller->role)), DB_TEXT(row->name), DB_TEXT(caller->sandbox),
	       DB_TEXT(caller->sandbox_uid), DB_TEXT(row->created_by), DB_INT(row->created_at),
	       DB_INT(row->expires_at));
	row->key = sqlite3_last_insert_rowid(db->sqlite);
}

void token_row_delete(struct db *db, const char *id)
{
	db_run(db, "DELETE FROM tokens WHERE id = ?", DB_TEXT(id));
}

void tenant_rows_each(struct db *db, void (*visit)(const char *name, json_t *settings))
{
	sqlite3_stmt *rows = db_query(db, "SELECT name, settings FROM tenants");
	while (db_next(db, rows))
		visit(db_column_text(rows, 0), db_column_json(rows, 1));
}

void tenant_row_set(struct db *db, const char *name, const char *settings)
{
	if (settings == NULL)
		db_run(db, "DELETE FROM tenants WHERE name = ?", DB_TEXT(name));
	else
		db_run(db, "REPLACE INTO tenants VALUES (?, ?)", DB_TEXT(name), DB_TEXT(settings));
}

int64_t tenant_log_bytes(struct db *db, const char *name)
{
	return db_number(
		db,
		"SELECT sum(log_bytes + (SELECT coalesce(sum(stdout_bytes + stderr_bytes"
		"  - (gap_to - gap_from)), 0) FROM processes INDEXED BY active_processes"
		"  WHERE active AND sandbox = sandboxes.key)) FROM sandboxes WHERE tenant = ?",
		DB_TEXT(name));
}

/* With max(), SQLite takes the bare columns from the row that has the maximum. */
uint64_t tenant_find_flood(struct db *db, struct stored_log *log)
{
	sqlite3_stmt *row = db_query(
		db, "WITH quotas AS MATERIALIZED (SELECT name,"
		    "  json_extract(settings, '$.quotas.log_bytes') AS quota FROM tenants"
		    "  WHERE quota IS NOT NULL)"
		    " SELECT p.key, p.sandbox, p.id, p.closed_at, stdout_bytes + stderr_bytes,"
		    "  max(stdout_bytes + stderr_bytes - (gap_to - gap_from)),"
		    "  sum(stdout_bytes + stderr_bytes - (gap_to - gap_from)) - quota AS excess"
		    " FROM quotas CROSS JOIN sandboxes s ON s.tenant = name"
		    " CROSS JOIN processes p INDEXED BY active_processes ON p.sandbox = s.key"
		    " WHERE active GROUP BY name HAVING excess > 0 ORDER BY excess DESC LIMIT 1");
	if (!db_next(db, row))
		return 0;
	*log = (struct stored_log){.process = sqlite3_column_int64(row, 0),
				   .sandbox = sqlite3_column_int64(row, 1),
				   .closed_at = sqlite3_column_int64(row, 3),
				   .size = db_column_size(row, 4),
				   .kept = db_column_size(row, 5)};
	db_column_copy(row, 2, log->id, sizeof log->id);
	uint64_t excess = db_column_size(row, 6);
	sqlite3_reset(row);
	return excess;
}
