/* A terminal's settings. libvterm does not tell them, and knows only some. */
#pragma once

#include "base/buf.h"
#include "sessions/screen/token.h"

/* The private modes that are named in the code. */
enum {
	MODE_CURSOR_KEYS = 1,
	MODE_ORIGIN = 6,
	MODE_AUTOWRAP = 7,
	MODE_CURSOR_VISIBLE = 25,
};

/* Zeroed, they are those of a new terminal. */
struct modes {
	uint32_t switched; /* a bit for each private mode that is not at its default */
	int mouse;         /* the private mode that tracks it */
	int cursor_style;
	int other_keys; /* xterm's modifyOtherKeys */
	int key_flags;  /* of kitty's keyboard protocol */
	bool application_keypad;
	bool insert;
	bool line_drawing[2]; /* in the character sets G0 and G1 */
	bool shifted;         /* to G1 */
	int top, bottom;      /* the scrolling region, counted from 1 */
};

bool modes_get(const struct modes *modes, int private_mode);
void modes_set(struct modes *modes, int private_mode, bool on);
/* Notes what the token changes, but for private modes and the scrolling region. Returns whether it
 * is such a token. */
bool modes_note(struct modes *modes, const struct token *token);
/* A row of the screen, as sequences that move the cursor count it. Both count from 0. */
int modes_row_from_origin(const struct modes *modes, int row);
/* DECSTR. */
void modes_soft_reset(struct modes *modes);

/* Sequences that set the modes which affect how text is drawn. The first also moves the cursor. */
void modes_write_layout(const struct modes *modes, struct buf *out);
void modes_write_text(const struct modes *modes, struct buf *out);
/* Sequences that set all the others. */
void modes_write_rest(const struct modes *modes, struct buf *out);
