/* Private to backends/images: the directory `images` in the state directory.
 *
 *   ID/          a whole image. Its time of change is when it was last used
 *   ID.partial/  one that is being made or removed, or what a crash left of that
 *   users/BOX    a symlink that holds the id of that box's image
 *   tags/DIGEST  a symlink that holds the id which a registry last gave for a reference */
#pragma once

#include "backends/images/image.h"

#include <sys/queue.h>

#define STORE_PARTIAL ".partial"

/* The caller frees it. */
char *store_path(const struct box *box, const char *format, ...) PRINTF(2, 3);
/* A note is one of those symlinks. Returns whether it is there. */
bool store_read_note(const char *path, char id[IMAGE_ID_SIZE]);
int store_write_note(const char *path, const char *id, struct error *err);

/* Only the holder of an image's turn makes it, removes it, or gives it a user. */
struct turn {
	const struct box *box;
	const char *id;
	LIST_ENTRY(turn) entry;
};

/* While it waits, the box shows the holder's progress. */
int store_take_turn(struct turn *turn, struct error *err);
void store_end_turn(struct turn *turn);
/* Removes what crashes left, and images that no box has used for a week. */
void store_sweep(const struct box *box);
