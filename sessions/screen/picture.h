/* All the state of a terminal at one moment, and the two ways to show it. */
#pragma once

#include "base/json.h"
#include "sessions/screen/modes.h"

#define CELL_CHARS_MAX 6

/* A colour is 0 for the default, or one of these with its value in the lower bits. */
#define COLOR_INDEXED (1U << 24)
#define COLOR_RGB (1U << 25)

struct style {
	uint32_t attributes; /* bit n stands for SGR n */
	uint32_t foreground;
	uint32_t background;
};

struct cell {
	uint32_t chars[CELL_CHARS_MAX]; /* up to the first 0; none in a blank */
	bool is_wide;                   /* it covers the next cell */
	struct style style;
};

struct cursor {
	int row, col;
	struct style style;
};

struct picture {
	int rows, cols;
	struct cell *main;
	struct cell *alternate; /* NULL unless it is in use */
	struct cursor cursor;
	bool wrap_pending; /* the cursor's row is full */
	struct cursor saved;
	struct cursor main_cursor; /* where leaving the alternate screen returns to */
	struct modes modes;
};

void picture_free(struct picture *picture);
/* As in xterm: lines are cut rather than wrapped again, and the cursor's line stays in view. */
void picture_resize(struct picture *picture, int rows, int cols);

/* An array of strings. */
json_t *picture_lines(const struct picture *picture);
/* Escape sequences that put a terminal of this size, in any state, in this one. */
void picture_repaint(const struct picture *picture, struct buf *out);
