/* Private to copy.c: one pass over a copy's trees, with a few descriptors at any depth. */
#pragma once

#include "backends/snapshots/copy.h"

struct tally {
	_Atomic uint64_t files;
	_Atomic uint64_t bytes; /* written, as opposed to shared or skipped */
};

/* Is called every so often, and stops the walk by failing. */
typedef int walk_pause_fn(const struct copy *copy, const struct tally *tally, struct error *err);

/* Fills the target, which is an empty directory, and syncs it. `pause` may be NULL. E_FORBIDDEN
 * means that a mode kept this process out. */
int walk_trees(const struct copy *copy, struct tally *tally, walk_pause_fn *pause,
	       struct error *err);
