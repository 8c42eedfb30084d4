/* Snapshots: a sandbox's files and sessions at one moment. All of them are in memory. */
#pragma once

#include "sessions/sandbox.h"
#include "sessions/store/snapshot_rows.h"

struct snapshot {
	struct snapshot_row row;
	const struct backend *backend;
	struct box box;
	TAILQ_ENTRY(snapshot) entry;
	/* Its files stay while anyone uses it. One without an id goes with its last user. */
	int users;
	bool doomed;

	/* The rest is snapshot.c's. */
	bool removing;
	struct error failure; /* of the last attempt to remove it */
	struct timer *retry;
};

/* Woken when any snapshot becomes whole, is gone, or fails to go. */
extern struct waiters snapshot_waiters;

/* snapshot.c */

/* For start-up, after the sandboxes: loads them, and gives each sandbox the one that it awaits. */
void snapshots_load(struct db *db);
/* Deletes those that a server left unfinished. */
void snapshots_start(void);
void snapshots_stop(void);

/* A new one of this sandbox, with nothing in it yet. The caller is its user. `id` may be empty. */
struct snapshot *snapshot_new(const struct sandbox *sandbox, const char *id);
/* Also finds one that is being saved, but not one that is doomed. */
struct snapshot *snapshot_find(const char *tenant, const char *id);
/* Also finds one that is doomed, until nothing of it is left. */
struct snapshot *snapshot_find_by_uid(const char *uid);
/* Oldest first. */
struct snapshot *snapshot_first(void);
struct snapshot *snapshot_next(const struct snapshot *snapshot);
size_t snapshot_count(void);

struct snapshot *snapshot_use(struct snapshot *snapshot);
/* Safe with NULL. */
void snapshot_let_go(struct snapshot *snapshot);
/* Its id is free at once, and the rest goes when nobody uses it. */
void snapshot_doom(struct snapshot *snapshot);
/* Dooms all that were taken of a sandbox. Returns whether anything of them is left. */
bool snapshots_doom_of(const char *sandbox_uid);

/* snapshot_ops.c */

/* The whole one that an argument of the call names. */
struct snapshot *snapshot_named_by(const struct call *call, const char *argument,
				   struct error *err);

/* snapshot_take.c */

/* Saves call->sandbox, and runs `next` with call->snapshot whole; or fails the call. */
void snapshot_take(struct call *call, const char *id, call_step *next);
