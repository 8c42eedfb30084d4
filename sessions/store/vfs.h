/* A thin layer between SQLite and the journal's files, against two ways to corrupt them.
 *
 * When a sync fails, Linux may drop the unwritten pages, go on showing them from its cache, and let
 * the next sync succeed. SQLite would build on that hole. So the first failed sync is final: all
 * later reads, writes and syncs fail too, and it is for the next server to recover.
 *
 * Before 3.51.3, SQLite can lose commits if one connection starts the WAL over just as another
 * begins a checkpoint. Here the two exclude each other. */
#pragma once

#include <stdbool.h>

struct db;

/* Makes it SQLite's default. */
void vfs_register(void);
/* Whether a sync has failed. Safe from any thread. */
bool vfs_has_failed(void);
/* Writes again and syncs the WAL that an earlier server left, since a sync alone does not bring
 * back dropped pages. Call it before any checkpoint. */
void vfs_secure_wal(struct db *db);
