/* A template's `setup`: commands that run once, in a sandbox of the server's, whose snapshot every
 * sandbox of that template then starts from. */
#pragma once

#include "sessions/operation.h"

enum setup_state {
	SETUP_READY, /* or there is none */
	SETUP_RUNNING,
	SETUP_FAILED,
};

/* Woken when any setup ends or changes. */
extern struct waiters setup_waiters;

/* Brings it in line with the template, which is NULL if it is gone. With `again`, one that failed
 * is run afresh. */
void setup_review(const char *name, const json_t *template, bool again);
/* Runs it afresh if it failed through no fault of its commands. */
void setup_retry(const char *name);
/* Fills `snapshot` when it is ready, with NULL if there is no setup; and `err` when it failed. */
enum setup_state setup_result(const char *name, struct snapshot **snapshot, struct error *err);
/* Deletes the server's own sandboxes and snapshots that no present setup needs. For start-up. */
void setups_delete_strays(void);
void setups_stop(void);
