#include "clients/cli/terminal_modes.h"

#include "base/fd.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ESC 0x1b
#define STALLED_AFTER_MS 500

/* These need resets that some terminals misread, or that do harm where there is nothing to undo. */
static volatile sig_atomic_t alternate_screen, cursor_style, other_keys, key_flags;
static volatile sig_atomic_t any_sequence;

static void note_private_modes(const char *numbers, bool on)
{
	for (char *end;; numbers = end + 1) {
		long mode = strtol(numbers, &end, 10);
		if (mode == 47 || mode == 1047 || mode == 1049)
			alternate_screen = on;
		if (*end != ';')
			return;
	}
}

static void note_csi(const char *parameters, uint8_t final)
{
	char leader = parameters[0];
	if (leader == '?' && (final == 'h' || final == 'l'))
		note_private_modes(parameters + 1, final == 'h');
	else if (final == 'q' && strchr(parameters, ' ') != NULL)
		cursor_style = true;
	else if (final == 'm' && leader == '>')
		other_keys = true;
	else if (final == 'u' && (leader == '>' || leader == '=' || leader == '<'))
		key_flags = leader != '<';
}

void terminal_modes_follow(const uint8_t *output, size_t length)
{
	static enum {
		IN_TEXT,
		AFTER_ESC,
		IN_CSI
	} state;
	static char parameters[64];
	static size_t count;
	for (const uint8_t *byte = output; byte < output + length; byte++) {
		if (*byte == ESC) {
			any_sequence = true;
			state = AFTER_ESC;
			count = 0;
		} else if (state == AFTER_ESC) {
			if (*byte == 'c')
				alternate_screen = false;
			state = *byte == '[' ? IN_CSI : IN_TEXT;
		} else if (state == IN_CSI && *byte >= '@') {
			parameters[count] = '\0';
			note_csi(parameters, *byte);
			state = IN_TEXT;
		} else if (state == IN_CSI && count < sizeof parameters - 1) {
			parameters[count++] = (char)*byte;
		}
	}
}

bool terminal_is_on_alternate_screen(void)
{
	return alternate_screen;
}

static void undo(volatile sig_atomic_t *used, const char *reset)
{
	struct pollfd terminal = {.fd = STDOUT_FILENO, .events = POLLOUT};
	if (*used && poll(&terminal, 1, STALLED_AFTER_MS) > 0)
		fd_write_all(STDOUT_FILENO, reset, strlen(reset));
	*used = false;
}

void terminal_modes_reset(void)
{
	undo(&key_flags, "\033[<u");
	undo(&alternate_screen, "\033[?1049l");
	undo(&cursor_style, "\033[0 q");
	undo(&other_keys, "\033[>4m");
	undo(&any_sequence,
	     "\0337\033[r\0338" /* the scrolling region, but not the cursor */
	     "\033[m\033(B\017\033[4l\033[?5l\033[?7h\033[?25h" /* how text and cursor are drawn */
	     "\033[?1l\033>\033[?1004l\033[?2004l"              /* keys, focus and pasting */
	     "\033[?9l\033[?1000l\033[?1002l\033[?1003l"        /* the mouse */
	     "\033[?1005l\033[?1006l\033[?1015l");
}
