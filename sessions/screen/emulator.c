#include "sessions/screen/emulator.h"

#include "sessions/screen/grid.h"

#include <string.h>
#include <sys/param.h>

/* The finals of the CSI sequences that move the cursor, erase, insert, delete and scroll. */
#define DRAWING_FINALS "@ABCDEFGHIJKLMPSTXZ`adefg"

static void reset(struct emulator *emulator, int rows, int cols)
{
	grid_free(emulator->grid);
	*emulator = (struct emulator){.grid = grid_new(rows, cols),
				      .rows = rows,
				      .cols = cols,
				      .skimming = emulator->skimming};
}

static void send_modes(struct emulator *emulator,
		       void (*write)(const struct modes *modes, struct buf *out))
{
	auto_buf struct buf sequences = {0};
	write(&emulator->modes, &sequences);
	grid_send(emulator->grid, "%s", buf_text(&sequences));
}

static void move_cursor(struct emulator *emulator, struct cursor to)
{
	grid_send(emulator->grid, "\033[%d;%dH",
		  modes_row_from_origin(&emulator->modes, to.row) + 1, to.col + 1);
}

static void soft_reset(struct emulator *emulator)
{
	struct cursor cursor = grid_cursor(emulator->grid);
	modes_soft_reset(&emulator->modes);
	send_modes(emulator, modes_write_layout);
	send_modes(emulator, modes_write_text);
	grid_send(emulator->grid, "\033[m");
	move_cursor(emulator, cursor);
}

/* libvterm has one saved cursor for both screens, where other terminals have one each. */
static void switch_screen(struct emulator *emulator, bool alternate, bool with_cursor)
{
	if (alternate == emulator->on_alternate)
		return;
	emulator->on_alternate = alternate;
	if (alternate)
		emulator->main_cursor = grid_cursor(emulator->grid);
	grid_send(emulator->grid, "\033[?1047%c", alternate ? 'h' : 'l');
	if (!alternate && with_cursor) {
		grid_send(emulator->grid, "\033[m");
		move_cursor(emulator, emulator->main_cursor);
	}
}

static void set_private_mode(struct emulator *emulator, int mode, bool on)
{
	modes_set(&emulator->modes, mode, on);
	if (mode == MODE_AUTOWRAP && !on) /* or libvterm would still carry out a pending wrap */
		move_cursor(emulator, grid_cursor(emulator->grid));
	if (mode == MODE_ORIGIN || mode == MODE_AUTOWRAP || mode == 1048)
		grid_send(emulator->grid, "\033[?%d%c", mode, on ? 'h' : 'l');
	else if (mode == 47 || mode == 1047 || mode == 1049)
		switch_screen(emulator, on, mode == 1049);
}

static void set_region(struct emulator *emulator, int top, int bottom)
{
	top = MAX(top, 1);
	bottom = bottom == 0 ? emulator->rows : MIN(bottom, emulator->rows);
	bool is_whole = top == 1 && bottom == emulator->rows;
	if (top >= bottom && !is_whole)
		return;
	emulator->modes.top = is_whole ? 0 : top;
	emulator->modes.bottom = is_whole ? 0 : bottom;
	send_modes(emulator, modes_write_layout);
}

static bool is_escape(const struct token *token, const char *finals)
{
	return token->kind == TOKEN_ESCAPE && token->intermediate == 0 &&
	       strchr(finals, token->final) != NULL;
}

/* Returns whether the token is of that kind. */
static bool change_modes(struct emulator *emulator, const struct token *token)
{
	if (token_is_csi(token, '?', 0, 'h') || token_is_csi(token, '?', 0, 'l'))
		for (size_t i = 0; i < token->count; i++)
			set_private_mode(emulator, token->values[i], token->final == 'h');
	else if (token_is_csi(token, 0, 0, 'r'))
		set_region(emulator, token->values[0], token->values[1]);
	else if (token_is_csi(token, 0, '!', 'p'))
		soft_reset(emulator);
	else if (is_escape(token, "c"))
		reset(emulator, emulator->rows, emulator->cols);
	else if (modes_note(&emulator->modes, token))
		send_modes(emulator, modes_write_text);
	else
		return false;
	return true;
}

static void draw_csi(struct grid *grid, const struct token *token)
{
	char final = token->final;
	int first = token->values[0];
	bool is_selective_erase = token->leader == '?' && (final == 'J' || final == 'K');
	if (token->intermediate != 0 || (token->leader != 0 && !is_selective_erase))
		return;
	if (final == 'm')
		grid_set_style(grid, token);
	else if (final == 'b')
		grid_repeat_last_char(grid, MAX(first, 1));
	else if (final == 's' || final == 'u')
		grid_send(grid, final == 's' ? "\0337" : "\0338");
	else if (final == 'H' || final == 'f')
		grid_send(grid, "\033[%d;%dH", MAX(first, 1), MAX(token->values[1], 1));
	else if (final == 'J' || final == 'K' || final == 'g')
		grid_send(grid, "\033[%d%c", first, final);
	else if (strchr(DRAWING_FINALS, final) != NULL)
		grid_send(grid, "\033[%d%c", MAX(first, 1), final);
}

/* Scrolling is what takes libvterm time. Two screenfuls of lines leave nothing of what was there,
 * wherever the cursor stood, so the last screenful on an empty screen gives the same result.
 * Returns where that begins, or 0. */
static size_t find_last_screenful(const struct emulator *emulator, const uint8_t *text,
				  size_t length)
{
	size_t start = 0;
	int lines = 0;
	for (size_t end = length; end > 1 && emulator->modes.top == 0; end--) {
		if (text[end - 1] != '\n' || text[end - 2] != '\r')
			continue;
		if (++lines == emulator->rows)
			start = end;
		if (lines == 2 * emulator->rows)
			return start;
	}
	return 0;
}

static void draw_text(struct emulator *emulator, const uint8_t *text, size_t length)
{
	size_t start = find_last_screenful(emulator, text, length);
	if (start > 0)
		grid_send(emulator->grid, "\033[H\033[J");
	grid_write_text(emulator->grid, text + start, length - start);
}

size_t emulator_step(struct emulator *emulator, const uint8_t *data, size_t length)
{
	struct token token;
	size_t taken = token_read(data, length, &token);
	if (taken == 0 || change_modes(emulator, &token) || emulator->skimming)
		return taken;
	if (token.kind == TOKEN_TEXT)
		draw_text(emulator, data, taken);
	else if (token.kind == TOKEN_CSI)
		draw_csi(emulator->grid, &token);
	else if (is_escape(&token, "78DEHM"))
		grid_send(emulator->grid, "\033%c", token.final);
	return taken;
}

size_t emulator_write(struct emulator *emulator, const uint8_t *data, size_t length)
{
	size_t done = 0;
	for (size_t taken; (taken = emulator_step(emulator, data + done, length - done)) > 0;)
		done += taken;
	return done;
}

void emulator_finish(struct emulator *emulator, struct picture *picture)
{
	grid_take_picture(emulator->grid, emulator->on_alternate, picture);
	picture->main_cursor = emulator->main_cursor;
	picture->modes = emulator->modes;
	*emulator = (struct emulator){0};
}

void emulator_resize(struct emulator *emulator, int rows, int cols)
{
	if (emulator->grid == NULL)
		reset(emulator, rows, cols);
	if (rows == emulator->rows && cols == emulator->cols)
		return;
	struct picture picture;
	auto_buf struct buf repaint = {0};
	emulator_finish(emulator, &picture);
	picture_resize(&picture, rows, cols);
	picture_repaint(&picture, &repaint);
	picture_free(&picture);
	reset(emulator, rows, cols);
	emulator_write(emulator, repaint.data, repaint.length);
}
