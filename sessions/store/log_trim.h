/* Dropping parts of logs. What a log has lost is always one range, recorded in its process's row.
 */
#pragma once

#include "base/id.h"
#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct db;

/* A function with a budget subtracts what it deletes, and stops early when that is used up. */
#define TRIM_SLICE_BYTES ((int64_t)(16 * MIB))
#define TRIM_ROW_COST ((int64_t)(16 * KIB))

struct log_gap {
	uint64_t from;
	uint64_t to;
};

/* Drops whole chunks that lie after the first `head` bytes and before the offset `until`. */
struct log_gap log_drop_middle(struct db *db, int64_t process, uint64_t head, uint64_t until,
			       int64_t *budget);
struct log_gap log_drop_all(struct db *db, int64_t process, int64_t *budget);

struct stored_log {
	int64_t process;
	int64_t sandbox;
	char id[ID_SIZE];
	int64_t closed_at;
	uint64_t size;
	uint64_t kept;
};

/* These consider only logs of which something is stored. */
bool log_find_oldest_closed(struct db *db, struct stored_log *log);
/* Of those over LOG_SMALL_BYTES. An index in the schema has the same number. */
bool log_find_oldest_large_closed(struct db *db, struct stored_log *log);
#define LOG_SMALL_BYTES MIB
bool log_find_largest_open(struct db *db, struct stored_log *log);
uint64_t log_total_bytes(struct db *db);

uint64_t journal_free_bytes(struct db *db);
/* Gives one slice of the free space back to the file system. */
void journal_shrink(struct db *db);
