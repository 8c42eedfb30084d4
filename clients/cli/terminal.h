/* The user's own terminal. */
#pragma once

#include "base/error.h"

struct terminal_size {
	int rows;
	int cols;
};

/* Returns false, leaving `size`, if no standard descriptor is a terminal with a size. */
bool terminal_get_size(struct terminal_size *size);
/* From now on, a change of size calls wait_wake and makes terminal_was_resized true once. */
void terminal_watch_size(void);
bool terminal_was_resized(void);

/* Puts standard input in raw mode until terminal_restore, exit, or death by a signal. */
int terminal_make_raw(struct error *err);
/* Also resets what terminal_modes_follow has seen. */
void terminal_restore(void);
void terminal_restore_at_death(void);
bool terminal_is_raw(void);
