/* One of the clients. It keeps to one arena, where it has a session and a file of its own. */
#pragma once

#include "tests/torture/arena.h"

struct worker {
	int number;
	struct client client;
	struct arena *arena;
	unsigned names_used;

	/* job.c */
	unsigned session_steps;
	struct mark session_saved;
	struct buf records; /* of struct record, in record.h */

	/* changes.c */
	struct buf file;
};

/* Runs a command to its end, and checks all that it is shown of it. */
void worker_run_job(struct worker *worker);
/* Changes its file once, with a key. */
void worker_change_file(struct worker *worker);
/* Creates a sandbox, saves, forks and rolls it back, and deletes it all, each with a key. */
void worker_fork_sandbox(struct worker *worker);

/* For ids and keys: one that the run has not used. It lasts like path_of's. */
#define fresh_name(worker) path_of("w%d-%u", (worker)->number, (worker)->names_used++)
