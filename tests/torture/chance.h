/* Shorthands over the seeded generator. */
#pragma once

#include "tests/support/random.h"

#include <stdbool.h>
#include <unistd.h>

static inline bool one_in(struct random *random, size_t odds)
{
	return random_below(random, odds) == 0;
}

/* From 1 to `most`, with small ones as likely as large ones. */
static inline size_t random_size(struct random *random, size_t most)
{
	size_t bound = most >> random_below(random, 10);
	return 1 + random_below(random, bound > 0 ? bound : 1);
}

static inline void random_pause(struct random *random, size_t most_ms)
{
	usleep((useconds_t)random_below(random, most_ms * 1000));
}
