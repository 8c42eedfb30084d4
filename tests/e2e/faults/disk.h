/* Running the server on the disk that disk_vfs.c simulates, and cutting its power. */
#pragma once

#include "tests/e2e/faults/disk_trace.h"
#include "tests/e2e/faults/faults.h"

/* Call it before the first server starts. */
void disk_simulate(void);

/* Takes a control of disk_trace.h. */
void disk_set(const char *control);
void disk_unset(const char *control);

/* A moment in the disk's history: the length of the trace. */
size_t disk_now(void);
/* Waits until all that is in the WAL has been synced. */
void disk_settle(void);

struct disk_event {
	struct disk_record record;
	const uint8_t *data;
	size_t moment; /* just before it */
};

struct disk_history {
	struct disk_event *events;
	size_t count;
};

struct disk_history disk_history(void);
/* The history explains every byte of the real files, so no write has gone past the simulation. */
void disk_assert_complete(const struct disk_history *history);
/* With no server running, makes the files what a power cut after `count` events would leave.
 * Without `random`, nothing that was not synced survives. With it, some of that does: in any order,
 * and torn at sectors. */
void disk_restore(const struct disk_history *history, size_t count, struct random *random);
/* The same, for now. */
void disk_cut_power(struct random *random);
