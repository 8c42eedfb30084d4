/* The cells and the cursor, kept by libvterm. It overruns its arrays, or loops for ever, on many
 * inputs, so it gets only what is put together here and in emulator.c, and is never resized. */
#pragma once

#include "sessions/screen/picture.h"

struct grid;

struct grid *grid_new(int rows, int cols);
/* Safe with NULL. */
void grid_free(struct grid *grid);

/* Sends sequences that are known to be harmless. */
void grid_send(struct grid *grid, const char *format, ...) PRINTF(2, 3);
/* Any bytes of a TOKEN_TEXT. */
void grid_write_text(struct grid *grid, const uint8_t *text, size_t length);
void grid_repeat_last_char(struct grid *grid, int count);
/* Takes an SGR sequence. */
void grid_set_style(struct grid *grid, const struct token *token);
struct cursor grid_cursor(const struct grid *grid);

/* Fills in the cells, the cursor and the saved cursor. That spoils the grid, so it is freed. */
void grid_take_picture(struct grid *grid, bool on_alternate, struct picture *picture);
