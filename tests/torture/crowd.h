/* The threads of a run: the workers, and a striker for each arena. The test's own thread calls
 * these, and is the only one to start and end servers. */
#pragma once

#include "tests/torture/verdict.h"

#include "base/clock.h"
#include "tests/support/random.h"

#include <unistd.h>

/* Starts a server with the limits that transcripts expect. */
void crowd_start_server(const char *sync);
/* Starts the first server, with the arenas and the bad network. A worker rests for up to
 * `rest_ms` between two tasks. */
void crowd_prepare(struct random *random, size_t rest_ms);

void crowd_start(void);
/* Lets each thread finish what it has begun, and closes their connections. */
void crowd_stop(void);
/* Tasks finished so far. Faults keep pace with this, so a slow machine gets no more of them. */
uint64_t crowd_progress(void);

/* Checks every record again and the journal as a whole, deletes all, and checks that nothing is
 * left. */
void crowd_finish(void);

/* Like wait_until, while it watches for another thread's failure. */
#define crowd_wait_until(condition)                                                                \
	for (int64_t since = clock_steady_ms(); verdict_check(), !(condition); usleep(2000))       \
	verify(clock_steady_ms() - since < 3 * STUCK_MS / 2, "gave up waiting for %s", #condition)
