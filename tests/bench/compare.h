/* Timing Sandbar against a baseline. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Seconds from an arbitrary start. */
double now(void);

/* Counts of rounds and of sandboxes are divided by this, for a quick check. */
extern size_t scale_divisor;
/* At least 1. */
size_t scaled(size_t count);
const char *verdict(bool met);

struct comparison {
	/* Each does one round, and returns the seconds that count. */
	double (*sandbar)(void);
	double (*baseline)(void);
	const char *baseline_name;
	size_t warm_up_rounds;
	size_t rounds;
	/* Of one round. If set, the result is a rate and not a time. */
	size_t bytes;
	/* The most that the ratio of times may be, or the least for rates. 0 for none. */
	double goal;
	/* If set, a rate that meets the goal whatever the ratio. */
	double enough_bytes_per_s;
	/* In place of `goal`: the most that Sandbar may take longer. */
	double goal_extra_s;
};

/* Runs the two in turns, so that both meet the same noise, and prints the result. */
void compare(const struct comparison *comparison);
/* Prints two sets of `count` times, which it sorts. `goal` is the most for their p99s' ratio. */
void compare_tails(const char *name, double *seconds, const char *baseline_name,
		   double *baseline_seconds, size_t count, double goal);
