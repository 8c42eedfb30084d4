/* A seeded generator: the same seed always gives the same values. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Start one as `struct random random = {42};`. */
struct random {
	uint64_t state;
};

uint64_t random_next(struct random *random);
/* From 0 up to and not including `bound`. */
size_t random_below(struct random *random, size_t bound);
void random_fill(struct random *random, void *bytes, size_t length);
