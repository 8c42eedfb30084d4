/* Private to walk.c: its state, and the copying of one entry that is no directory. These fail with
 * -1, and either errno or the walk's error. */
#pragma once

#include "backends/snapshots/walk.h"

#include <limits.h>
#include <sys/stat.h>

/* Up to this many files are synced one by one, which does not wait for others' writes. */
#define SYNCED_SINGLY_MAX 32

struct walk {
	const struct copy *copy;
	struct tally *tally;
	walk_pause_fn *pause;
	int64_t paused_ms;
	struct error *err;  /* has no code until something fills it */
	int source, target; /* the present directory, and its copy */
	struct buf levels;
	char name[NAME_MAX + 1]; /* of the latest entry */
	int links;
	int unsynced[SYNCED_SINGLY_MAX];
	size_t written; /* files and directories */
};

/* Fails, since the trees change faster than they can be copied. */
int walk_overtaken(struct walk *walk);
int walk_pause_if_due(struct walk *walk);
/* May take the descriptor. */
void walk_sync_later(struct walk *walk, int *fd);

/* Opens for reading a file or a directory that is pinned with O_PATH. */
int entry_open(struct walk *walk, int pinned);
/* To the walk's name in its target. */
int entry_copy(struct walk *walk, int pinned, const struct stat *status);
