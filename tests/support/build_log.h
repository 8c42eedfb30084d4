/* Text like that of a large build: times, levels, paths, commands, counts and hashes. */
#pragma once

#include "tests/support/random.h"

/* The last line is cut where the room ends. */
void build_log_fill(struct random *random, void *bytes, size_t length);
