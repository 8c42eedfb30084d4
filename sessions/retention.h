/* Keeping logs and events within their limits, and giving the space back. */
#pragma once

#include "sessions/store/log_trim.h"

void retention_start(void);
void retention_stop(void);
/* Call it after each commit of output, so that a flood cannot outrun the cap on all logs. */
void retention_note_stored(size_t bytes);

/* How many of its newest bytes the cap on one log leaves, or 0 if it is within the cap. */
uint64_t retention_newest_kept(uint64_t size);
/* In the job that has grown a log to `size`: applies the cap on one log. Returns whether it is over
 * the cap, and then its gap. */
bool retention_cap_log(struct db *db, int64_t process, uint64_t size, struct log_gap *gap);
