/* The sandboxes table. */
#pragma once

#include "base/id.h"
#include "base/json.h"

struct db;

enum sandbox_state {
	SANDBOX_STARTING,
	SANDBOX_RUNNING,
	SANDBOX_SUSPENDING,
	SANDBOX_SUSPENDED,
	SANDBOX_FAILED,
	SANDBOX_DELETING,
	SANDBOX_EXPIRED,
};

enum suspend_mode {
	SUSPEND_DISK,
	SUSPEND_FREEZE,
	SUSPEND_MEMORY,
};

struct sandbox_row {
	int64_t key; /* 0 until it is first saved */
	char tenant[ID_SIZE];
	char id[ID_SIZE];
	char uid[ID_SIZE];
	char backend[ID_SIZE];
	json_t *definition; /* as the caller sent it */
	json_t *settings;   /* that over its template */
	/* These two may be NULL, and are for the loop's thread only. */
	json_t *changes;
	json_t *refusals;
	enum sandbox_state state;
	char reason[512];
	int64_t created_at;
	int64_t stopped_at;
	enum suspend_mode mode;
	int64_t expires_at;
	int64_t restoring;
	bool staged;
	char rollback_key[ID_SIZE];
};

const char *sandbox_state_name(enum sandbox_state state);
const char *suspend_mode_name(enum suspend_mode mode);

/* `visit` takes the row's JSON. Oldest first. */
void sandbox_rows_each(struct db *db, void (*visit)(const struct sandbox_row *row));
/* Returns the new key. The texts are those of the row's JSON. */
int64_t sandbox_row_insert(struct db *db, const struct sandbox_row *row, const char *definition,
			   const char *settings);
void sandbox_row_redefine(struct db *db, const struct sandbox_row *row);
void sandbox_row_update(struct db *db, const struct sandbox_row *row);
void sandbox_row_set_changes(struct db *db, int64_t key, const char *changes, int64_t expires_at);
/* `key` is 0 if the row was still on its way to the journal. */
void sandbox_row_set_times(struct db *db, int64_t key, const char *uid, int64_t created_at,
			   int64_t expires_at);
void sandbox_row_set_refusals(struct db *db, int64_t key, const char *refusals);
/* Deletes one slice of what the sandbox has in the journal. Returns true once nothing is left. */
bool sandbox_row_delete_slice(struct db *db, int64_t key);
