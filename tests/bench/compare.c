#include "tests/bench/compare.h"

#include "base/memory.h"

#include <stdio.h>
#include <time.h>

size_t scale_divisor = 1;

size_t scaled(size_t count)
{
	return (count + scale_divisor - 1) / scale_divisor;
}

const char *verdict(bool met)
{
	return met ? "met" : "MISSED";
}

double now(void)
{
	struct timespec time;
	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int ascending(const void *left, const void *right)
{
	double difference = *(const double *)left - *(const double *)right;
	return (difference > 0) - (difference < 0);
}

/* Returns the median. */
static double summarise(const struct comparison *comparison, const char *name, double *seconds)
{
	size_t count = scaled(comparison->rounds);
	qsort(seconds, count, sizeof *seconds, ascending);
	double median = seconds[count / 2];
	double p99 = seconds[(count * 99 - 1) / 100];
	double mebibytes = (double)comparison->bytes / MIB;
	if (comparison->bytes > 0)
		printf("  %-18s median %8.0f MiB/s   slowest %8.0f MiB/s\n", name,
		       mebibytes / median, mebibytes / seconds[count - 1]);
	else
		printf("  %-18s median %8.3f ms      p99 %8.3f ms\n", name, median * 1e3,
		       p99 * 1e3);
	return median;
}

void compare(const struct comparison *comparison)
{
	size_t rounds = scaled(comparison->rounds);
	auto_free double *ours = mem_alloc(rounds * sizeof *ours);
	auto_free double *theirs = mem_alloc(rounds * sizeof *theirs);
	for (size_t round = 0; round < comparison->warm_up_rounds; round++) {
		comparison->sandbar();
		comparison->baseline();
	}
	for (size_t round = 0; round < rounds; round++) {
		ours[round] = comparison->sandbar();
		theirs[round] = comparison->baseline();
	}
	double our_median = summarise(comparison, "sandbar", ours);
	double their_median = summarise(comparison, comparison->baseline_name, theirs);
	bool is_rate = comparison->bytes > 0;
	double ratio = is_rate ? their_median / our_median : our_median / their_median;
	bool met = is_rate ? ratio >= comparison->goal : ratio <= comparison->goal;
	double enough = comparison->enough_bytes_per_s;
	printf("  ratio %.2f over %zu rounds", ratio, rounds);
	double extra = our_median - their_median;
	if (comparison->goal_extra_s > 0)
		printf("; %+.2f ms, so the goal of at most %+g ms is %s", extra * 1e3,
		       comparison->goal_extra_s * 1e3, verdict(extra <= comparison->goal_extra_s));
	if (comparison->goal == 0) {
		putchar('\n');
		return;
	}
	printf("; the goal of at %s %.1f", is_rate ? "least" : "most", comparison->goal);
	if (enough > 0) {
		printf(", or %.0f MB/s,", enough / 1e6);
		met = met || (double)comparison->bytes / our_median >= enough;
	}
	printf(" is %s\n", verdict(met));
}

/* Returns the p99. */
static double summarise_tail(const char *name, double *seconds, size_t count)
{
	qsort(seconds, count, sizeof *seconds, ascending);
	double p99 = seconds[(count * 99 - 1) / 100];
	printf("  %-18s median %8.3f ms      p99 %8.3f ms   slowest %8.3f ms\n", name,
	       seconds[count / 2] * 1e3, p99 * 1e3, seconds[count - 1] * 1e3);
	return p99;
}

void compare_tails(const char *name, double *seconds, const char *baseline_name,
		   double *baseline_seconds, size_t count, double goal)
{
	double p99 = summarise_tail(name, seconds, count);
	double ratio = p99 / summarise_tail(baseline_name, baseline_seconds, count);
	printf("  ratio of p99s %.2f over %zu rounds; the goal of at most %.1f is %s\n", ratio,
	       count, goal, verdict(ratio <= goal));
}
