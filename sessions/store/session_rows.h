/* The sessions table, and the changes that are on their way to it. */
#pragma once

#include "base/id.h"
#include "base/json.h"

struct db;

struct session_row {
	int64_t key;
	char name[ID_SIZE];
	json_t *state; /* the caller's; never NULL */
	int64_t state_bytes;
	int64_t created_at;
	int64_t updated_at;
};

/* Puts the process in the session of that name, which is created if need be. Returns whether it
 * was. */
bool session_join(struct db *db, int64_t sandbox, const char *name, int64_t process, int64_t now);
/* Sets its updated_at. */
void session_touch(struct db *db, int64_t sandbox, const char *name, int64_t now);
/* Deletes some that match the GLOB `pattern`, were updated before then, and run no command. */
void session_rows_expire(struct db *db, int64_t sandbox, const char *pattern, int64_t before);
/* These return false if there is none, or none any more. */
bool session_of_process(struct db *db, int64_t process, struct session_row *row);
bool session_find(struct db *db, int64_t sandbox, const char *name, struct session_row *row);
bool session_find_after(struct db *db, int64_t sandbox, int64_t key, struct session_row *row);
bool session_delete(struct db *db, int64_t sandbox, const char *name);
/* Records that the process changes the directory. False if one that started later already has. */
bool session_claim_move(struct db *db, int64_t key, int64_t process);
void session_save(struct db *db, int64_t key, const json_t *state, int64_t now);

/* A process's report arrives in parts, ahead of its exit. Beyond a bound, parts are dropped. */
void session_report_append(struct db *db, int64_t process, const struct buf *part);
void session_report_take(struct db *db, int64_t process, struct buf *report);
