/* The wall clock, for whatever deletes by age. The clock may be set to a wrong time, so a jump that
 * the server sees makes nothing older. Call these on the loop. */
#pragma once

#include <stdint.h>

struct db;

void wall_clock_load(struct db *db);
/* The time. If the clock has jumped since the last call, each sandbox's expiry has jumped along. */
int64_t wall_clock_now(void);
/* A record with an earlier time than this is truly older than `age_ms`. */
int64_t wall_clock_cutoff(int64_t age_ms);
/* A record that was made after one of `time_ms` has at least this time. */
int64_t wall_clock_lowest_since(int64_t time_ms);
