#include "sessions/store/event_rows.h"

#include "sessions/store/db.h"
#include "sessions/store/former_rows.h"

#include <string.h>
#include <sys/param.h>

#define SEQ_BITS 40
#define SEQ_MAX ((INT64_C(1) << SEQ_BITS) - 1)
/* What an event takes beside its payload. */
#define ROW_BYTES 320
/* With no room for the event of a trim, trimming would never end. */
#define TRAIL_BYTES_MIN (16 * KIB)

static int64_t key_of(const struct trail *trail, int64_t seq)
{
	return (int64_t)((uint64_t)trail->key << SEQ_BITS) + MAX(MIN(seq, SEQ_MAX), 0);
}

static bool read_trail(struct db *db, sqlite3_stmt *row, struct trail *trail)
{
	if (!db_next(db, row))
		return false;
	trail->key = sqlite3_column_int64(row, 0);
	db_column_copy(row, 1, trail->tenant, sizeof trail->tenant);
	trail->seq = sqlite3_column_int64(row, 2);
	db_column_copy(row, 3, trail->hash, sizeof trail->hash);
	trail->bytes = (uint64_t)MAX(sqlite3_column_int64(row, 4), 0);
	sqlite3_reset(row);
	return true;
}

struct trail trail_find(struct db *db, const char *tenant)
{
	struct trail trail = {.hash = CHAIN_ORIGIN};
	text_copy(trail.tenant, sizeof trail.tenant, tenant);
	read_trail(db, db_query(db, "SELECT * FROM trails WHERE tenant = ?", DB_TEXT(tenant)),
		   &trail);
	return trail;
}

bool trail_next(struct db *db, struct trail *trail)
{
	return read_trail(db,
			  db_query(db, "SELECT * FROM trails WHERE key > ? ORDER BY key LIMIT 1",
				   DB_INT(trail->key)),
			  trail);
}

int64_t trail_first_seq(struct db *db, const struct trail *trail)
{
	int64_t key = db_number(db, "SELECT key FROM events WHERE key BETWEEN ? AND ? LIMIT 1",
				DB_INT(key_of(trail, 1)), DB_INT(key_of(trail, SEQ_MAX)));
	return key == 0 ? trail->seq + 1 : key & SEQ_MAX;
}

int64_t event_append_text(struct db *db, const struct event_origin *origin, const char *type,
			  const char *payload)
{
	struct trail trail = trail_find(db, origin->tenant);
	if (trail.key == 0) {
		db_run(db, "INSERT INTO trails VALUES (NULL, ?, 0, '', 0)",
		       DB_TEXT(origin->tenant));
		trail.key = sqlite3_last_insert_rowid(db->sqlite);
	}
	if (origin->sandbox_uid[0] != '\0' && former_is_purged(db, origin->sandbox_uid))
		payload = "{}";

	int64_t now = clock_wall_ms();
	char time[TIME_TEXT_SIZE];
	char salt[ID_SIZE];
	char digest[CHAIN_HASH_SIZE];
	char hash[CHAIN_HASH_SIZE];
	id_random(salt, "", CHAIN_SALT_DIGITS);
	chain_sha256(digest, salt, payload, strlen(payload));
	struct chain_event event = {
		.seq = trail.seq + 1,
		.time = clock_format(now, time),
		.tenant = origin->tenant,
		.type = type,
		.sandbox = origin->sandbox,
		.sandbox_uid = origin->sandbox_uid,
		.role = origin->role,
		.token = origin->token,
		.digest = digest,
		.prev = trail.hash,
	};
	chain_hash(hash, &event);
	db_run(db, "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
	       DB_INT(key_of(&trail, event.seq)), DB_INT(now), DB_TEXT(type),
	       DB_TEXT(event.sandbox), DB_TEXT(event.sandbox_uid), DB_TEXT(event.role),
	       DB_TEXT(event.token), DB_TEXT(digest), DB_TEXT(event.prev), DB_TEXT(hash),
	       DB_TEXT(salt), DB_TEXT(payload));
	db_run(db, "UPDATE trails SET seq = ?, hash = ?, bytes = bytes + ? WHERE key = ?",
	       DB_INT(event.seq), DB_TEXT(hash), DB_INT(ROW_BYTES + strlen(payload)),
	       DB_INT(trail.key));
	db->has_new_events = true;
	return event.seq;
}

int64_t event_append(struct db *db, const struct event_origin *origin, const char *type,
		     json_t *payload)
{
	auto_buf struct buf text = {0};
	json_append(&text, payload);
	json_decref(payload);
	return event_append_text(db, origin, type, buf_text(&text));
}

sqlite3_stmt *event_rows_open(struct db *db, const struct trail *trail, int64_t after, int64_t last)
{
	return db_query(db, "SELECT * FROM events WHERE key > ? AND key <= ? ORDER BY key",
			DB_INT(key_of(trail, after)), DB_INT(key_of(trail, last)));
}

bool event_rows_next(struct db *db, sqlite3_stmt *rows, const struct trail *trail,
		     struct event_row *row)
{
	if (!db_next(db, rows))
		return false;
	row->time_ms = sqlite3_column_int64(rows, 1);
	row->event = (struct chain_event){
		.seq = sqlite3_column_int64(rows, 0) & SEQ_MAX,
		.time = clock_format(row->time_ms, row->time),
		.tenant = trail->tenant,
		.type = db_column_text(rows, 2),
		.sandbox = db_column_text(rows, 3),
		.sandbox_uid = db_column_text(rows, 4),
		.role = db_column_text(rows, 5),
		.token = db_column_text(rows, 6),
		.digest = db_column_text(rows, 7),
		.prev = db_column_text(rows, 8),
		.hash = db_column_text(rows, 9),
		.salt = db_column_text(rows, 10),
		.payload = (const char *)sqlite3_column_text(rows, 11),
	};
	row->event.payload_length = (size_t)sqlite3_column_bytes(rows, 11);
	return true;
}

json_t *event_payload(struct db *db, const struct trail *trail, int64_t seq,
		      const char *sandbox_uid, const char *const *types)
{
	sqlite3_stmt *row =
		db_query(db, "SELECT type, payload FROM events WHERE key = ? AND sandbox_uid = ?",
			 DB_INT(key_of(trail, seq)), DB_TEXT(sandbox_uid));
	if (!db_next(db, row))
		return NULL;
	while (*types != NULL && strcmp(*types, db_column_text(row, 0)) != 0)
		types++;
	json_t *payload = *types == NULL ? NULL : db_column_json(row, 1);
	sqlite3_reset(row);
	return payload;
}

static void note_freed(struct db *db, const struct trail *trail, size_t bytes)
{
	db_run(db, "UPDATE trails SET bytes = bytes - ? WHERE key = ?", DB_INT(bytes),
	       DB_INT(trail->key));
}

bool event_rows_erase(struct db *db, const struct trail *trail, const char *sandbox_uid,
		      int64_t *seq)
{
	/* Nothing would account for a later one, and retention may have taken the purge's own. */
	int64_t last = former_accounting_event(db, sandbox_uid) - 1;
	int64_t after = MAX(*seq, trail_first_seq(db, trail) - 1);
	*seq = MIN(after + EVENT_SLICE_ROWS, last);
	sqlite3_stmt *rows = event_rows_open(db, trail, after, *seq);
	size_t bytes = 0;
	size_t erased = 0;
	for (struct event_row row; event_rows_next(db, rows, trail, &row);) {
		bytes += row.event.payload_length;
		if (strcmp(row.event.sandbox_uid, sandbox_uid) == 0)
			erased += row.event.payload_length;
		if (bytes >= EVENT_SLICE_BYTES) {
			*seq = row.event.seq;
			break;
		}
	}
	sqlite3_reset(rows);
	db_run(db,
	       "UPDATE events SET salt = NULL, payload = NULL"
	       " WHERE key > ? AND key <= ? AND sandbox_uid = ?",
	       DB_INT(key_of(trail, after)), DB_INT(key_of(trail, *seq)), DB_TEXT(sandbox_uid));
	note_freed(db, trail, erased);
	return *seq >= last;
}

/* Dropping events adds one, so it is done a sixteenth of either limit at a time. */
static bool expire_oldest(struct db *db, const struct trail *trail, int64_t expired,
			  uint64_t age_ms, uint64_t bytes_max)
{
	int64_t due = expired - (int64_t)age_ms / 16;
	uint64_t excess = trail->bytes > bytes_max ? trail->bytes - bytes_max + bytes_max / 16 : 0;
	sqlite3_stmt *rows = event_rows_open(db, trail, 0, trail->seq);
	struct event_row row;
	char hash[CHAIN_HASH_SIZE];
	int64_t through = 0;
	size_t bytes = 0;
	for (int count = 0; count < EVENT_SLICE_ROWS && bytes < EVENT_SLICE_BYTES &&
			    event_rows_next(db, rows, trail, &row) &&
			    (bytes < excess || row.time_ms < (count == 0 ? due : expired));
	     count++) {
		through = row.event.seq;
		bytes += ROW_BYTES + row.event.payload_length;
		text_copy(hash, sizeof hash, row.event.hash);
	}
	sqlite3_reset(rows);
	if (through == 0)
		return false;
	db_run(db, "DELETE FROM events WHERE key BETWEEN ? AND ?", DB_INT(key_of(trail, 1)),
	       DB_INT(key_of(trail, through)));
	note_freed(db, trail, bytes);
	former_forget(db, trail->tenant, through);
	struct event_origin origin = {0};
	text_copy(origin.tenant, sizeof origin.tenant, trail->tenant);
	event_append(db, &origin, EVENT_TYPE_TRIMMED,
		     json_pack("{s:I, s:o, s:s}", "through", (json_int_t)through, "hash",
			       json_from_text(hash), "reason", excess > 0 ? "size" : "age"));
	return true;
}

bool event_rows_expire(struct db *db, int64_t cutoff, uint64_t age_ms, uint64_t bytes_max)
{
	for (struct trail trail = {0}; trail_next(db, &trail);)
		if (expire_oldest(db, &trail, cutoff, age_ms, MAX(bytes_max, TRAIL_BYTES_MIN)))
			return true;
	return false;
}
