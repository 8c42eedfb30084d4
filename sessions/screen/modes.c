#include "sessions/screen/modes.h"

static const int private_modes[] = {
	MODE_ORIGIN,
	MODE_AUTOWRAP,
	MODE_CURSOR_KEYS,
	MODE_CURSOR_VISIBLE,
	5,    /* reverse video */
	1004, /* focus reports */
	1005, /* three encodings of mouse reports */
	1015,
	1006,
	2004, /* bracketed paste */
};

static const int mouse_modes[] = {9, 1000, 1002, 1003};

static uint32_t bit_of(int private_mode)
{
	for (size_t i = 0; i < COUNT(private_modes); i++)
		if (private_modes[i] == private_mode)
			return 1U << i;
	return 0;
}

bool modes_get(const struct modes *modes, int private_mode)
{
	bool by_default = private_mode == MODE_AUTOWRAP || private_mode == MODE_CURSOR_VISIBLE;
	return by_default != ((modes->switched & bit_of(private_mode)) != 0);
}

void modes_set(struct modes *modes, int private_mode, bool on)
{
	if (modes_get(modes, private_mode) != on)
		modes->switched ^= bit_of(private_mode);
	for (size_t i = 0; i < COUNT(mouse_modes); i++)
		if (mouse_modes[i] == private_mode)
			modes->mouse = on ? private_mode : 0;
}

static bool note_escape(struct modes *modes, const struct token *token)
{
	if (token->intermediate == '(' || token->intermediate == ')')
		modes->line_drawing[token->intermediate == ')'] = token->final == '0';
	else if (token->intermediate == 0 && (token->final == '=' || token->final == '>'))
		modes->application_keypad = token->final == '=';
	else
		return false;
	return true;
}

bool modes_note(struct modes *modes, const struct token *token)
{
	int first = token->values[0];
	if (token->kind == TOKEN_ESCAPE)
		return note_escape(modes, token);
	if (token->kind == TOKEN_SHIFT)
		modes->shifted = token->final == '\x0e';
	else if ((token_is_csi(token, 0, 0, 'h') || token_is_csi(token, 0, 0, 'l')) && first == 4)
		modes->insert = token->final == 'h';
	else if (token_is_csi(token, 0, ' ', 'q'))
		modes->cursor_style = first;
	else if (token_is_csi(token, '>', 0, 'm') && first == 4)
		modes->other_keys = token->values[1];
	else if (token_is_csi(token, '>', 0, 'u') || token_is_csi(token, '=', 0, 'u'))
		modes->key_flags = first;
	else if (token_is_csi(token, '<', 0, 'u'))
		modes->key_flags = 0;
	else
		return false;
	return true;
}

int modes_row_from_origin(const struct modes *modes, int row)
{
	int origin = modes_get(modes, MODE_ORIGIN) && modes->top > 0 ? modes->top - 1 : 0;
	return row > origin ? row - origin : 0;
}

void modes_soft_reset(struct modes *modes)
{
	modes->switched &= ~(bit_of(MODE_ORIGIN) | bit_of(MODE_AUTOWRAP) |
			     bit_of(MODE_CURSOR_KEYS) | bit_of(MODE_CURSOR_VISIBLE));
	*modes = (struct modes){.switched = modes->switched, .mouse = modes->mouse};
}

static void write_private(const struct modes *modes, int private_mode, struct buf *out)
{
	buf_printf(out, "\033[?%d%c", private_mode, modes_get(modes, private_mode) ? 'h' : 'l');
}

void modes_write_layout(const struct modes *modes, struct buf *out)
{
	write_private(modes, MODE_AUTOWRAP, out);
	if (modes->top == 0)
		buf_append_text(out, "\033[r");
	else
		buf_printf(out, "\033[%d;%dr", modes->top, modes->bottom);
	write_private(modes, MODE_ORIGIN, out);
}

void modes_write_text(const struct modes *modes, struct buf *out)
{
	buf_printf(out, "\033[4%c\033(%c\033)%c%c", modes->insert ? 'h' : 'l',
		   modes->line_drawing[0] ? '0' : 'B', modes->line_drawing[1] ? '0' : 'B',
		   modes->shifted ? '\x0e' : '\x0f');
}

void modes_write_rest(const struct modes *modes, struct buf *out)
{
	/* Resets go first: in many terminals, resetting one mouse mode resets its siblings. */
	for (size_t i = 0; i < COUNT(mouse_modes); i++)
		buf_printf(out, "\033[?%dl", mouse_modes[i]);
	for (int on = 0; on <= 1; on++)
		for (size_t i = 0; i < COUNT(private_modes); i++) {
			int mode = private_modes[i];
			if (mode != MODE_ORIGIN && mode != MODE_AUTOWRAP &&
			    modes_get(modes, mode) == on)
				write_private(modes, mode, out);
		}
	if (modes->mouse != 0)
		buf_printf(out, "\033[?%dh", modes->mouse);
	buf_append_text(out, modes->application_keypad ? "\033=" : "\033>");
	/* Older terminals misread these, so they are sent only if the program sent them. */
	if (modes->cursor_style != 0)
		buf_printf(out, "\033[%d q", modes->cursor_style);
	if (modes->other_keys != 0)
		buf_printf(out, "\033[>4;%dm", modes->other_keys);
	if (modes->key_flags != 0)
		buf_printf(out, "\033[>%du", modes->key_flags);
}
