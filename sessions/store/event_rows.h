/* The trails and events tables. */
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "base/trail/chain.h"

#include <sqlite3.h>

struct db;

/* Whose trail an event is on, what it is about, and who caused it. All but the tenant may be
 * empty. */
struct event_origin {
	char tenant[ID_SIZE];
	char sandbox[ID_SIZE];
	char sandbox_uid[ID_SIZE];
	char role[16];
	char token[ID_SIZE];
};

/* A tenant's trail, and its last event. With no event yet, the key and the seq are 0. */
struct trail {
	char tenant[ID_SIZE];
	int64_t key;
	int64_t seq;
	char hash[CHAIN_HASH_SIZE];
	uint64_t bytes;
};

struct trail trail_find(struct db *db, const char *tenant);
/* Moves on to the trail with the next key. Start with a zeroed one. */
bool trail_next(struct db *db, struct trail *trail);
/* Of its oldest event, or one past its last. */
int64_t trail_first_seq(struct db *db, const struct trail *trail);

/* Both return the event's seq. For a sandbox that is purged, the payload is left out. */
int64_t event_append_text(struct db *db, const struct event_origin *origin, const char *type,
			  const char *payload);
/* Takes `payload`. */
int64_t event_append(struct db *db, const struct event_origin *origin, const char *type,
		     json_t *payload);

/* Its texts last until the next row is read. */
struct event_row {
	struct chain_event event;
	int64_t time_ms;
	char time[TIME_TEXT_SIZE];
};

/* The events with a seq in (after, last], oldest first. Only one such query is open at a time. */
sqlite3_stmt *event_rows_open(struct db *db, const struct trail *trail, int64_t after,
			      int64_t last);
bool event_rows_next(struct db *db, sqlite3_stmt *rows, const struct trail *trail,
		     struct event_row *row);
/* The payload, if that event is about that sandbox and has one of these types; else NULL. */
json_t *event_payload(struct db *db, const struct trail *trail, int64_t seq,
		      const char *sandbox_uid, const char *const *types);

/* How many rows, and about how many bytes, one job should go through. */
#define EVENT_SLICE_ROWS 2048
#define EVENT_SLICE_BYTES (4 * MIB)

/* Erases the sandbox's payloads, up to its purge's own event, in one slice of the trail after
 * `*seq`, which it advances. Returns true once none is left. */
bool event_rows_erase(struct db *db, const struct trail *trail, const char *sandbox_uid,
		      int64_t *seq);
/* Drops one slice of the oldest events of a trail that is over either limit, and records that.
 * Returns whether it did. An event from before `cutoff` is over `age_ms`. */
bool event_rows_expire(struct db *db, int64_t cutoff, uint64_t age_ms, uint64_t bytes_max);
