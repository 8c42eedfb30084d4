#include "sessions/screen/grid.h"

#include "base/encoding.h"
#include "base/utf8.h"

#include <stdarg.h>
#include <string.h>
#include <sys/param.h>
#include <vterm.h>

/* libvterm keeps a decoded copy of each write on the stack. */
#define WRITE_BYTES_MAX 512
#define REPLACEMENT "\xef\xbf\xbd"
#define COVERED ((uint32_t)-1)
/* libvterm has no dim attribute, so this font stands for it. */
#define SGR_DIM_FONT 11

struct grid {
	VTerm *terminal;
	int rows, cols;
	uint8_t last_char[4];
	size_t last_length;
};

struct grid *grid_new(int rows, int cols)
{
	struct grid *grid = mem_alloc(sizeof *grid);
	*grid = (struct grid){.terminal = vterm_new(rows, cols), .rows = rows, .cols = cols};
	vterm_set_utf8(grid->terminal, true);
	VTermScreen *screen = vterm_obtain_screen(grid->terminal);
	vterm_screen_enable_altscreen(screen, true);
	vterm_screen_reset(screen, true);
	grid_send(grid, "\0337"); /* or the saved colours would be black on black */
	return grid;
}

void grid_free(struct grid *grid)
{
	if (grid != NULL)
		vterm_free(grid->terminal);
	free(grid);
}

static void put(struct grid *grid, const void *bytes, size_t length)
{
	vterm_input_write(grid->terminal, bytes, length);
}

void grid_send(struct grid *grid, const char *format, ...)
{
	char text[128];
	va_list values;
	va_start(values, format);
	vsnprintf(text, sizeof text, format, values);
	va_end(values);
	put(grid, text, strlen(text));
}

/* Text */

static void put_char(struct grid *grid, const void *bytes, size_t length)
{
	memmove(grid->last_char, bytes, length);
	grid->last_length = length;
	put(grid, bytes, length);
}

/* Each character beyond ASCII is a write of its own. Within one write, libvterm adds up the widths
 * of combining characters, and then draws past the end of the row. */
static size_t write_other(struct grid *grid, const uint8_t *text, size_t length)
{
	if (text[0] < 0x80) {
		if (text[0] >= '\b' && text[0] <= '\r')
			put(grid, text, 1);
		return 1;
	}
	size_t size = utf8_char_length(text, length);
	bool may_not_fit = grid->cols == 1 && text[0] > 0xe0;
	bool is_control = size == 2 && text[0] == 0xc2 && text[1] < 0xa0;
	if (size == 0 || may_not_fit)
		put_char(grid, REPLACEMENT, strlen(REPLACEMENT));
	else if (!is_control)
		put_char(grid, text, size);
	return MAX(size, 1);
}

void grid_write_text(struct grid *grid, const uint8_t *text, size_t length)
{
	for (const uint8_t *end = text + length; text < end;) {
		size_t left = (size_t)(end - text);
		size_t plain = 0;
		while (plain < MIN(left, WRITE_BYTES_MAX) && text[plain] >= ' ' &&
		       text[plain] <= '~')
			plain++;
		if (plain == 0) {
			text += write_other(grid, text, left);
			continue;
		}
		put(grid, text, plain);
		text += plain;
		grid->last_char[0] = text[-1];
		grid->last_length = 1;
	}
}

void grid_repeat_last_char(struct grid *grid, int count)
{
	for (int i = 0; i < MIN(count, grid->cols); i++)
		put(grid, grid->last_char, grid->last_length);
}

/* Styles */

/* 38, 48 or 58 and what belongs to it, of which `parts` follow colons. Returns how many values
 * that is after the first. */
static size_t set_color(struct grid *grid, const int *values, size_t more, size_t parts)
{
	if (more == 0)
		return 0;
	bool is_rgb = values[1] == 2;
	size_t needed = is_rgb ? 4 : 2;
	size_t given = parts > 0 ? parts : MIN(needed, more);
	if (given < needed || values[0] == 58)
		return given;
	const int *rgb = values + (given > needed ? 3 : 2); /* past a colour space */
	if (is_rgb)
		grid_send(grid, "\033[%d;2;%d;%d;%dm", values[0], rgb[0], rgb[1], rgb[2]);
	else if (values[1] == 5)
		grid_send(grid, "\033[%d;5;%dm", values[0], MIN(values[2], 255));
	return given;
}

void grid_set_style(struct grid *grid, const struct token *token)
{
	for (size_t i = 0; i < token->count; i++) {
		int code = token->values[i];
		size_t parts = 0;
		while (i + parts + 1 < token->count && token->follows_colon[i + parts + 1])
			parts++;
		if (code == 38 || code == 48 || code == 58)
			parts = set_color(grid, &token->values[i], token->count - i - 1, parts);
		else if (code == 4 && parts > 0 && token->values[i + 1] == 0)
			grid_send(grid, "\033[24m");
		else if (code == 22)
			grid_send(grid, "\033[22;10m");
		else if (code < 10 || code > 19)
			grid_send(grid, "\033[%dm", code == 2 ? SGR_DIM_FONT : code);
		i += parts;
	}
}

/* Reading */

struct cursor grid_cursor(const struct grid *grid)
{
	VTermPos position;
	vterm_state_get_cursorpos(vterm_obtain_state(grid->terminal), &position);
	return (struct cursor){.row = MAX(0, MIN(position.row, grid->rows - 1)),
			       .col = MAX(0, MIN(position.col, grid->cols - 1))};
}

static uint32_t color_of(const VTermColor *color)
{
	if (color->type & VTERM_COLOR_DEFAULT_MASK)
		return 0;
	if (VTERM_COLOR_IS_INDEXED(color))
		return COLOR_INDEXED | color->indexed.idx;
	return COLOR_RGB | (uint32_t)(color->rgb.red << 16 | color->rgb.green << 8) |
	       color->rgb.blue;
}

static struct cell read_cell(const struct grid *grid, int row, int col)
{
	VTermScreenCell source = {0};
	vterm_screen_get_cell(vterm_obtain_screen(grid->terminal), (VTermPos){row, col}, &source);
	struct cell cell = {.style.background = color_of(&source.bg)};
	VTermScreenCellAttrs has = source.attrs;
	bool looks_blank = source.chars[0] == ' ' && source.chars[1] == 0 && !has.underline &&
			   !has.reverse && !has.strike;
	if (source.chars[0] == 0 || source.chars[0] == COVERED || looks_blank)
		return cell;
	for (size_t i = 0; i < CELL_CHARS_MAX && source.chars[i] != 0; i++)
		cell.chars[i] = source.chars[i];
	cell.is_wide = source.width == 2;
	cell.style.foreground = color_of(&source.fg);
	cell.style.attributes = (uint32_t)(has.bold << 1 | (has.font != 0) << 2 | has.italic << 3 |
					   (has.underline != 0) << 4 | has.blink << 5 |
					   has.reverse << 7 | has.strike << 9);
	return cell;
}

/* libvterm does not export its table of widths. */
static int measure(struct grid *ruler, uint32_t code)
{
	auto_buf struct buf text = {0};
	buf_append_text(&text, "\r.");
	append_character(&text, code);
	grid_write_text(ruler, text.data, text.length);
	return grid_cursor(ruler).col - 1;
}

/* libvterm leaves behind the other half of a wide character that was partly overwritten. */
static struct cell *read_cells(const struct grid *grid)
{
	struct grid *ruler = grid_new(1, 8);
	struct cell *cells = mem_alloc((size_t)grid->rows * (size_t)grid->cols * sizeof *cells);
	struct cell *cell = cells;
	for (int row = 0; row < grid->rows; row++)
		for (int col = 0; col < grid->cols; col++, cell++) {
			*cell = read_cell(grid, row, col);
			int width = cell->chars[0] < 0x80 ? 1 : measure(ruler, cell->chars[0]);
			if (width < 1 || (width > 1 && !cell->is_wide))
				*cell = (struct cell){.style.background = cell->style.background};
			cell->is_wide &= width > 1;
		}
	grid_free(ruler);
	return cells;
}

static struct style probe_style(struct grid *grid)
{
	grid_send(grid, "\033[?6l\033[r\033[H.");
	return read_cell(grid, 0, 0).style;
}

/* What libvterm does not tell, it shows when it is given one more character. */
void grid_take_picture(struct grid *grid, bool on_alternate, struct picture *picture)
{
	picture->rows = grid->rows;
	picture->cols = grid->cols;
	picture->main = read_cells(grid);
	picture->alternate = NULL;
	picture->cursor = grid_cursor(grid);
	grid_send(grid, ".");
	struct cursor after = grid_cursor(grid);
	picture->wrap_pending = after.row != picture->cursor.row ||
				after.col < picture->cursor.col ||
				read_cell(grid, after.row, picture->cursor.col).chars[0] != '.';
	picture->cursor.style = probe_style(grid);
	grid_send(grid, "\0338");
	picture->saved = grid_cursor(grid);
	picture->saved.style = probe_style(grid);
	if (on_alternate) {
		picture->alternate = picture->main;
		grid_send(grid, "\033[?1047l");
		picture->main = read_cells(grid);
	}
	grid_free(grid);
}
