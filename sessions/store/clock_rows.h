/* The table of the wall clock's jumps. */
#pragma once

#include <stdint.h>

/* Older ones are forgotten. */
#define CLOCK_JUMPS_MAX 64

struct db;

struct clock_jump {
	int64_t from_ms;
	int64_t to_ms;
};

/* Oldest first. */
void clock_rows_each(struct db *db, void (*visit)(struct clock_jump jump));
void clock_row_add(struct db *db, struct clock_jump jump);
