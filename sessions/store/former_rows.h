/* The former_sandboxes table: those that were deleted, or whose purge was asked for. */
#pragma once

#include "sessions/store/event_rows.h"

#define EVENT_TYPE_DELETED "sandbox.deleted"

/* Whether its delete or its purge is recorded. Nothing more is said of its logs after that. */
bool former_is_noted(struct db *db, const char *uid);
/* In the job that begins to drop a sandbox's processes. */
void former_note_deleted(struct db *db, const struct event_origin *sandbox, bool starts_trail);
/* Whether an event accounts for that sandbox's missing logs. */
bool former_is_accounted_for(struct db *db, const struct trail *trail, const char *uid);

/* Drops those whose last event is trimmed, and of which nothing else is left to purge. */
void former_forget(struct db *db, const char *tenant, int64_t through);

/* Makes a sandbox that still exists one that can be purged. */
void former_add(struct db *db, const struct event_origin *sandbox);
/* Asks for the purge of each sandbox that has had this id, or of the one with the uid if that is
 * set, and records it as the origin's doing. Returns false if there was never one. */
bool former_ask_purge(struct db *db, const struct event_origin *origin, bool starts_trail);
/* True from the moment that it is asked for. */
bool former_is_purged(struct db *db, const char *uid);
/* Of the same sandboxes as former_ask_purge. */
bool former_has_unfinished_purge(struct db *db, const struct event_origin *origin);
/* Appends a struct event_origin for each, up to `count`. */
void former_unfinished_purges(struct db *db, struct buf *sandboxes, int count);
void former_finish_purge(struct db *db, const char *uid);
/* The seq of its `sandbox.purged`, else of its `sandbox.deleted`; 0 or less if there is none. */
int64_t former_accounting_event(struct db *db, const char *uid);
