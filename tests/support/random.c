#include "tests/support/random.h"

#include <string.h>

/* SplitMix64. */
uint64_t random_next(struct random *random)
{
	random->state += 0x9e3779b97f4a7c15;
	uint64_t value = random->state;
	value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
	value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
	return value ^ (value >> 31);
}

size_t random_below(struct random *random, size_t bound)
{
	return random_next(random) % bound;
}

void random_fill(struct random *random, void *bytes, size_t length)
{
	for (size_t at = 0; at < length; at += sizeof(uint64_t)) {
		uint64_t value = random_next(random);
		memcpy((char *)bytes + at, &value,
		       length - at < sizeof value ? length - at : sizeof value);
	}
}
