/* The snapshots table, and the sessions that each snapshot holds. */
#pragma once

#include "base/id.h"
#include "base/json.h"

struct db;

struct snapshot_row {
	int64_t key; /* 0 until it is first saved */
	char tenant[ID_SIZE];
	char id[ID_SIZE];
	char uid[ID_SIZE];
	char sandbox_id[ID_SIZE];
	char sandbox_uid[ID_SIZE];
	json_t *settings;
	bool whole;
	int64_t created_at;
};

/* `visit` takes the row's JSON. Oldest first. */
void snapshot_rows_each(struct db *db, void (*visit)(const struct snapshot_row *row));
/* Returns the new key. It is not whole yet. */
int64_t snapshot_row_insert(struct db *db, const struct snapshot_row *row);
/* Copies the sandbox's sessions into it, and makes it whole. */
void snapshot_row_complete(struct db *db, int64_t key, int64_t sandbox);
/* Replaces the sandbox's sessions with the snapshot's, which ends its restoring. */
void snapshot_row_restore(struct db *db, int64_t key, int64_t sandbox);
/* Comes before its files are removed. */
void snapshot_row_break(struct db *db, int64_t key);
void snapshot_row_delete(struct db *db, int64_t key);
