/* What the files of this folder share. */
#pragma once

#include "sessions/audit/audit.h"
#include "sessions/operation.h"
#include "sessions/store/event_rows.h"

/* The trail of what concerns the host or all tenants. No tenant can have this name. */
#define TRAIL_OF_HOST "_host"

/* events_op.c */

/* The tenant whose trail the call asks for. Fails the call, and gives NULL, if it may not. */
const char *audit_choose_trail(struct call *call);

/* audit.c */

/* Whether new activity is recorded. That of the server's own sandboxes never is. */
bool audit_covers(const char *tenant);
/* Either may be NULL. */
struct event_origin audit_origin(const struct sandbox_row *sandbox, const struct caller *caller);
/* Takes `payload`. `done` is optional, and is called later whether or not the event was stored. */
void audit_write(const struct event_origin *origin, const char *type, json_t *payload,
		 void (*done)(void *context), void *context);
/* The same, in place of an intent, if that is not 0. */
void audit_write_outcome(int64_t intent, const struct event_origin *origin, const char *type,
			 json_t *payload, void (*done)(void *context), void *context);
/* Woken when events have been committed. */
extern struct waiters audit_followers;
/* How often that has been. */
extern uint64_t audit_commits;

/* counts.c */

/* Takes `payload`. */
void counts_add(const struct event_origin *origin, const char *type, json_t *payload);
/* Notes that the tenant's trail lacks an event that could not be stored. */
void counts_add_lost(const char *tenant, int64_t count);
void counts_flush(void);
#define EVENT_TYPE_LOST "audit.lost"

/* describe.c */

/* A copy of a call's arguments without secrets or file content. A member over `bytes_max` is
 * replaced by its start, length and hash. */
json_t *describe_arguments(const json_t *args, size_t bytes_max);
/* The few members of a result that name what was made. */
json_t *describe_result(const json_t *result);
/* Sets `name` to the bytes if they are UTF-8, and else `name`_base64. */
void describe_bytes(json_t *payload, const char *name, const uint8_t *bytes, size_t length);
