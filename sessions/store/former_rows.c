#include "sessions/store/former_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/intent_rows.h"

#define NAMED " tenant = ?1 AND id = ?2 AND ?3 IN ('', uid)"
#define NAME_OF(origin)                                                                            \
	DB_TEXT((origin)->tenant), DB_TEXT((origin)->sandbox), DB_TEXT((origin)->sandbox_uid)

/* A trail that exists must account for what goes, even while auditing is off. */
static void account_for(struct db *db, const struct event_origin *sandbox, const char *type,
			bool starts_trail)
{
	int64_t seq = starts_trail || trail_find(db, sandbox->tenant).key != 0
			      ? event_append_text(db, sandbox, type, "{}")
			      : -1;
	db_run(db, "UPDATE former_sandboxes SET event = ? WHERE uid = ?", DB_INT(seq),
	       DB_TEXT(sandbox->sandbox_uid));
}

void former_add(struct db *db, const struct event_origin *sandbox)
{
	db_run(db, "INSERT OR IGNORE INTO former_sandboxes (tenant, id, uid) VALUES (?, ?, ?)",
	       NAME_OF(sandbox));
}

int64_t former_accounting_event(struct db *db, const char *uid)
{
	return db_number(db, "SELECT event FROM former_sandboxes WHERE uid = ?", DB_TEXT(uid));
}

bool former_is_noted(struct db *db, const char *uid)
{
	return former_accounting_event(db, uid) != 0;
}

void former_note_deleted(struct db *db, const struct event_origin *sandbox, bool starts_trail)
{
	former_add(db, sandbox);
	account_for(db, sandbox, EVENT_TYPE_DELETED, starts_trail);
}

bool former_is_accounted_for(struct db *db, const struct trail *trail, const char *uid)
{
	static const char *const types[] = {EVENT_TYPE_DELETED, EVENT_TYPE_PURGED, NULL};
	auto_json json_t *payload =
		event_payload(db, trail, former_accounting_event(db, uid), uid, types);
	return payload != NULL;
}

void former_forget(struct db *db, const char *tenant, int64_t through)
{
	db_run(db,
	       "DELETE FROM former_sandboxes AS former"
	       " WHERE tenant = ? AND event BETWEEN 1 AND ? AND purge != 1"
	       " AND uid NOT IN (SELECT sandbox_uid FROM snapshots)"
	       " AND NOT EXISTS (SELECT 1 FROM sandboxes"
	       "  WHERE tenant = former.tenant AND id = former.id AND uid = former.uid)",
	       DB_TEXT(tenant), DB_INT(through));
}

bool former_ask_purge(struct db *db, const struct event_origin *origin, bool starts_trail)
{
	for (struct event_origin each = *origin;;) {
		sqlite3_stmt *row = db_query(
			db, "SELECT uid FROM former_sandboxes WHERE" NAMED " AND purge = 0 LIMIT 1",
			NAME_OF(origin));
		if (!db_next(db, row))
			break;
		db_column_copy(row, 0, each.sandbox_uid, sizeof each.sandbox_uid);
		sqlite3_reset(row);
		db_run(db, "UPDATE former_sandboxes SET purge = 1 WHERE uid = ?",
		       DB_TEXT(each.sandbox_uid));
		intent_rows_erase(db, each.sandbox_uid);
		account_for(db, &each, EVENT_TYPE_PURGED, starts_trail);
	}
	return db_number(db, "SELECT 1 FROM former_sandboxes WHERE" NAMED, NAME_OF(origin)) != 0;
}

bool former_is_purged(struct db *db, const char *uid)
{
	return db_number(db, "SELECT purge FROM former_sandboxes WHERE uid = ?", DB_TEXT(uid)) != 0;
}

bool former_has_unfinished_purge(struct db *db, const struct event_origin *origin)
{
	return db_number(db, "SELECT 1 FROM former_sandboxes WHERE" NAMED " AND purge = 1",
			 NAME_OF(origin)) != 0;
}

void former_unfinished_purges(struct db *db, struct buf *sandboxes, int count)
{
	sqlite3_stmt *rows =
		db_query(db, "SELECT tenant, id, uid FROM former_sandboxes WHERE purge = 1 LIMIT ?",
			 DB_INT(count));
	while (db_next(db, rows)) {
		struct event_origin each = {0};
		db_column_copy(rows, 0, each.tenant, sizeof each.tenant);
		db_column_copy(rows, 1, each.sandbox, sizeof each.sandbox);
		db_column_copy(rows, 2, each.sandbox_uid, sizeof each.sandbox_uid);
		buf_append(sandboxes, &each, sizeof each);
	}
}

void former_finish_purge(struct db *db, const char *uid)
{
	db_run(db, "UPDATE former_sandboxes SET purge = 2 WHERE uid = ?", DB_TEXT(uid));
}
