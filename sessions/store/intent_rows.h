/* The intents table: the event that a change is to have if its server dies before it ends. */
#pragma once

#include "sessions/store/event_rows.h"

/* Returns its key. */
int64_t intent_row_insert(struct db *db, const struct event_origin *origin, const char *type,
			  const char *payload);
void intent_row_delete(struct db *db, int64_t key);
void intent_rows_erase(struct db *db, const char *sandbox_uid);
/* Moves each one to its trail. */
void intent_rows_record(struct db *db);
