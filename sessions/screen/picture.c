#include "sessions/screen/picture.h"

#include "base/encoding.h"

#include <string.h>
#include <sys/param.h>

/* Beyond this, the rest of a repaint goes without colours. */
#define STYLED_BYTES_MAX (2 * MIB)

void picture_free(struct picture *picture)
{
	free(picture->main);
	free(picture->alternate);
}

static struct cell *row_of(struct cell *cells, int cols, int row)
{
	return cells + (size_t)row * (size_t)cols;
}

static struct cell *shown_row(const struct picture *picture, int row)
{
	return row_of(picture->alternate != NULL ? picture->alternate : picture->main,
		      picture->cols, row);
}

/* Resizing */

static void move_into(struct cursor *cursor, int dropped_rows, int rows, int cols)
{
	cursor->row = MAX(0, MIN(cursor->row - dropped_rows, rows - 1));
	cursor->col = MIN(cursor->col, cols - 1);
}

/* Returns how many rows were dropped at the top. */
static int resize_cells(const struct picture *picture, struct cell **cells, struct cursor *cursor,
			int rows, int cols)
{
	int dropped = MAX(0, cursor->row + 1 - rows);
	struct cell *resized = mem_alloc((size_t)rows * (size_t)cols * sizeof *resized);
	for (int row = 0; row < MIN(rows, picture->rows - dropped); row++) {
		struct cell *line = row_of(resized, cols, row);
		memcpy(line, row_of(*cells, picture->cols, row + dropped),
		       (size_t)MIN(cols, picture->cols) * sizeof *line);
		if (line[cols - 1].is_wide)
			line[cols - 1] = (struct cell){0};
	}
	free(*cells);
	*cells = resized;
	move_into(cursor, dropped, rows, cols);
	return dropped;
}

void picture_resize(struct picture *picture, int rows, int cols)
{
	if (picture->wrap_pending && cols != picture->cols) {
		picture->cursor.col = picture->cols;
		picture->wrap_pending = false;
	}
	struct cell **shown = &picture->main;
	if (picture->alternate != NULL) {
		resize_cells(picture, &picture->main, &picture->main_cursor, rows, cols);
		shown = &picture->alternate;
	}
	int dropped = resize_cells(picture, shown, &picture->cursor, rows, cols);
	move_into(&picture->saved, dropped, rows, cols);
	picture->modes.top = picture->modes.bottom = 0;
	picture->rows = rows;
	picture->cols = cols;
}

/* Text */

static void write_chars(const struct cell *cell, struct buf *out)
{
	if (cell->chars[0] == 0)
		buf_append_u8(out, ' ');
	for (size_t i = 0; i < CELL_CHARS_MAX && cell->chars[i] != 0; i++)
		append_character(out, cell->chars[i]);
}

json_t *picture_lines(const struct picture *picture)
{
	json_t *lines = json_array();
	for (int row = 0; row < picture->rows; row++) {
		const struct cell *line = shown_row(picture, row);
		auto_buf struct buf text = {0};
		for (int col = 0; col < picture->cols; col += 1 + line[col].is_wide)
			write_chars(&line[col], &text);
		while (text.length > 0 && text.data[text.length - 1] == ' ')
			text.length--;
		json_array_append_new(lines, json_from_bytes(buf_text(&text), text.length));
	}
	return lines;
}

/* Repainting */

/* `base` is 30 for the foreground and 40 for the background. */
static void write_color(uint32_t color, unsigned base, struct buf *out)
{
	unsigned low = color & 0xff;
	if (color & COLOR_RGB)
		buf_printf(out, ";%u;2;%u;%u;%u", base + 8, color >> 16 & 0xff, color >> 8 & 0xff,
			   low);
	else if (low >= 16)
		buf_printf(out, ";%u;5;%u", base + 8, low);
	else if (color != 0)
		buf_printf(out, ";%u", low < 8 ? base + low : base + 60 + low - 8);
}

static void write_style(const struct style *style, struct buf *out)
{
	buf_append_text(out, "\033[0");
	for (unsigned code = 1; code <= 9; code++)
		if (style->attributes & 1U << code)
			buf_printf(out, ";%u", code);
	write_color(style->foreground, 30, out);
	write_color(style->background, 40, out);
	buf_append_u8(out, 'm');
}

static void write_position(int row, int col, struct buf *out)
{
	buf_printf(out, "\033[%d;%dH", row + 1, col + 1);
}

static void write_cursor(const struct cursor *cursor, struct buf *out)
{
	write_position(cursor->row, cursor->col, out);
	write_style(&cursor->style, out);
}

static void write_cells(const struct picture *picture, struct cell *cells, struct buf *out)
{
	struct style pen = {0};
	buf_append_text(out, "\033[0m\033[H\033[J");
	for (int row = 0; row < picture->rows; row++) {
		const struct cell *line = row_of(cells, picture->cols, row);
		int end = picture->cols;
		while (end > 0 && line[end - 1].chars[0] == 0 &&
		       line[end - 1].style.background == 0)
			end--;
		if (end > 0)
			write_position(row, 0, out);
		for (int col = 0; col < end; col += 1 + line[col].is_wide) {
			struct style style = out->length < STYLED_BYTES_MAX ? line[col].style
									    : (struct style){0};
			if (memcmp(&style, &pen, sizeof pen) != 0)
				write_style(&style, out);
			pen = style;
			write_chars(&line[col], out);
		}
	}
}

/* The only way to a pending wrap is to write the row's last character. */
static void place_cursor(const struct picture *picture, struct buf *out)
{
	const struct cursor *cursor = &picture->cursor;
	int row = modes_row_from_origin(&picture->modes, cursor->row);
	if (picture->wrap_pending) {
		const struct cell *line = shown_row(picture, cursor->row);
		int col = picture->cols - 1;
		col -= col > 0 && line[col - 1].is_wide;
		write_position(row, col, out);
		write_style(&line[col].style, out);
		write_chars(&line[col], out);
	} else {
		write_position(row, cursor->col, out);
	}
	write_style(&cursor->style, out);
}

void picture_repaint(const struct picture *picture, struct buf *out)
{
	/* Without wrapping, a terminal that is narrower after all only loses the right edge. */
	struct modes plain = {0};
	modes_set(&plain, MODE_AUTOWRAP, false);
	buf_append_text(out, "\033[?1049l");
	modes_write_layout(&plain, out);
	modes_write_text(&plain, out);
	write_cells(picture, picture->main, out);
	if (picture->alternate != NULL) {
		write_cursor(&picture->main_cursor, out);
		buf_append_text(out, "\033[?1049h");
		write_cells(picture, picture->alternate, out);
	}
	write_cursor(&picture->saved, out);
	buf_append_text(out, "\0337");
	modes_write_rest(&picture->modes, out);
	modes_write_layout(&picture->modes, out);
	place_cursor(picture, out);
	modes_write_text(&picture->modes, out);
}
