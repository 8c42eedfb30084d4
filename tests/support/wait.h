/* Waiting for conditions. */
#pragma once

#include "base/clock.h"
#include "tests/support/scratch.h"

/* How long any one step may take before the test fails. It is generous, for busy machines. */
#define PATIENCE_MS 60000

/* Evaluates `condition` again and again until it holds. */
#define wait_until(condition)                                                                      \
	for (int64_t waiting_since = clock_steady_ms(); !(condition);)                             \
	wait_pause(HERE, #condition, waiting_since)

/* Sleeps a little, the longer the wait has lasted; or fails the test if patience has run out. */
void wait_pause(const char *place, const char *what, int64_t since_ms);
/* Whether `fd` became ready for these poll events in time. */
bool wait_for_fd(int fd, short events, int timeout_ms);
