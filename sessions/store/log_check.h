/* Checking a log's stored bytes against the hashes that are stored with them. */
#pragma once

#include "sessions/store/audited_logs.h"

/* Checks chunks from `*offset` on, and advances that, until the log's end or until `*budget` is
 * used up. A failure says what is wrong, in words that follow "the log". */
int log_check(struct db *db, const struct audited_log *log, uint64_t *offset, int64_t *budget,
	      struct error *err);
