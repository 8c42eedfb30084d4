/* The idempotency_keys table. */
#pragma once

#include "base/id.h"
#include "base/json.h"

struct db;

struct key_row {
	char key[ID_SIZE];
	char fingerprint[ID_SIZE];
	char sandbox_uid[ID_SIZE];
	int64_t created_at;
	json_t *result;
};

/* The caller frees the result of a row that was found. */
bool key_row_find(struct db *db, const char *key, struct key_row *row);
void key_row_insert(struct db *db, const struct key_row *row);
void key_row_set_result(struct db *db, const char *key, const char *result);
void key_row_delete(struct db *db, const char *key);
/* Erases what one slice of the keys after `after`, which it advances, has kept about a sandbox.
 * Their results become {"purged": true}. Returns true once no key is left. */
bool key_rows_erase(struct db *db, const char *sandbox_uid, char after[ID_SIZE]);
/* Deletes one slice of the keys made before a time. Returns whether there were any. */
bool key_rows_expire(struct db *db, int64_t before);
