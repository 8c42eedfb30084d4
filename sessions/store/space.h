/* The room on the journal's disk. Floods of output stop at a floor, well before it is full. If
 * something else fills it, a ballast file is given up slice by slice, so that a kill or a delete
 * can still be recorded. Only the writer uses this. */
#pragma once

#include "sessions/store/db.h"

/* How far a write may go when the disk fills up. */
enum space_right {
	SPACE_ALL_BALLAST,
	SPACE_HALF_BALLAST,
	SPACE_ABOVE_FLOOR,
};

/* Call it before the database is opened, which itself takes a little room. */
int space_open(const char *database_path, struct error *err);
void space_close(void);

/* Whether `bytes` more in the journal would leave the floor free. */
bool space_is_above_floor(struct db *db, size_t bytes);
/* Whether there is room to copy the WAL to the database. */
bool space_fits_wal(struct db *db);
/* Frees one slice of the ballast, if `right` allows it. */
bool space_give_up_ballast(enum space_right right);
/* Makes the ballast whole again, if it is not and there is room. */
void space_restore_ballast(void);
