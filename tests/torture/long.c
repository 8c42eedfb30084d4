/* The runs that are too long for every change. scripts/torture starts them. */
#include "tests/support/e2e.h"
#include "tests/torture/torture.h"
#include "tests/torture/verdict.h"

#include <stdio.h>

/* They have no time limit. */
#pragma GCC diagnostic ignored "-Woverride-init"

static uint64_t setting(const char *name, uint64_t fallback)
{
	const char *value = getenv(name);
	return value != NULL ? strtoull(value, NULL, 10) : fallback;
}

static void run(void (*kind)(uint64_t, uint64_t), const char *length_name, uint64_t fallback)
{
	uint64_t seed = setting("SEED", (uint64_t)clock_wall_ms());
	uint64_t length = setting(length_name, fallback);
	const char *rerun =
		text("SEED=%llu %s=%llu scripts/torture %s", (unsigned long long)seed, length_name,
		     (unsigned long long)length, criterion_current_test->name);
	fprintf(stderr, "%s\n", rerun);
	verdict_begin(rerun);
	int64_t began = clock_steady_ms();
	kind(seed, length);
	tally_print();
	fprintf(stderr, "%9lld seconds\n", (long long)(clock_steady_ms() - began) / 1000);
}

E2E(torture, kills, .timeout = 0)
{
	run(torture_run, "KILLS", 1000);
}

E2E(torture, soak, .timeout = 0)
{
	run(soak_run, "SOAK_SECONDS", 1200);
}
