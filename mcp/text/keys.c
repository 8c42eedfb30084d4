#include "mcp/text/keys.h"

#include "base/utf8.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define ESC "\x1b"
#define SEPARATORS " \t\r\n"

static const struct key {
	const char *name;
	const char *bytes;
	const char *in_application; /* if it differs */
	const char *on_pipe;
} keys[] = {
	{"Enter", .bytes = "\r", .on_pipe = "\n"},
	{"Return", .bytes = "\r", .on_pipe = "\n"},
	{"Tab", .bytes = "\t", .on_pipe = "\t"},
	{"Space", .bytes = " ", .on_pipe = " "},
	{"Escape", .bytes = ESC},
	{"Esc", .bytes = ESC},
	{"Backspace", .bytes = "\x7f"},
	{"Shift-Tab", .bytes = ESC "[Z"},
	{"Up", .bytes = ESC "[A", .in_application = ESC "OA"},
	{"Down", .bytes = ESC "[B", .in_application = ESC "OB"},
	{"Right", .bytes = ESC "[C", .in_application = ESC "OC"},
	{"Left", .bytes = ESC "[D", .in_application = ESC "OD"},
	{"Home", .bytes = ESC "[H", .in_application = ESC "OH"},
	{"End", .bytes = ESC "[F", .in_application = ESC "OF"},
	{"Insert", .bytes = ESC "[2~"},
	{"Delete", .bytes = ESC "[3~"},
	{"PageUp", .bytes = ESC "[5~"},
	{"PageDown", .bytes = ESC "[6~"},
	{"F1", .bytes = ESC "OP"},
	{"F2", .bytes = ESC "OQ"},
	{"F3", .bytes = ESC "OR"},
	{"F4", .bytes = ESC "OS"},
	{"F5", .bytes = ESC "[15~"},
	{"F6", .bytes = ESC "[17~"},
	{"F7", .bytes = ESC "[18~"},
	{"F8", .bytes = ESC "[19~"},
	{"F9", .bytes = ESC "[20~"},
	{"F10", .bytes = ESC "[21~"},
	{"F11", .bytes = ESC "[23~"},
	{"F12", .bytes = ESC "[24~"},
};

/* What follows a modifier and its - or +, or NULL. */
static const char *after_modifier(const char *name, const char *modifier)
{
	size_t length = strlen(modifier);
	bool has_it = strncasecmp(name, modifier, length) == 0 &&
		      (name[length] == '-' || name[length] == '+') && name[length + 1] != '\0';
	return has_it ? name + length + 1 : NULL;
}

static const struct key *find_key(const char *name)
{
	const char *shifted = after_modifier(name, "Shift");
	if (shifted != NULL && strcasecmp(shifted, "Tab") == 0)
		name = "Shift-Tab";
	else if (strncasecmp(name, "Arrow", strlen("Arrow")) == 0)
		name += strlen("Arrow");
	for (size_t i = 0; i < COUNT(keys); i++)
		if (strcasecmp(keys[i].name, name) == 0)
			return &keys[i];
	return NULL;
}

static bool is_character(const char *name)
{
	return utf8_char_length((const uint8_t *)name, strlen(name)) == strlen(name);
}

/* Such as 3 for Ctrl-C, or else 0. */
static uint8_t control_code(const char *name)
{
	const char *rest = after_modifier(name, "Ctrl") ?: after_modifier(name, "C");
	int letter = rest != NULL && rest[1] == '\0' ? toupper((unsigned char)rest[0]) : 0;
	return letter >= 'A' && letter <= '_' ? (uint8_t)(letter - '@') : 0;
}

static bool append_for_terminal(struct buf *out, const char *name, bool in_application)
{
	const char *after_alt = after_modifier(name, "Alt") ?: after_modifier(name, "M");
	if (after_alt != NULL) {
		buf_append_text(out, ESC);
		name = after_alt;
	}
	const struct key *key = find_key(name);
	if (key != NULL)
		buf_append_text(out, in_application && key->in_application != NULL
					     ? key->in_application
					     : key->bytes);
	else if (control_code(name) != 0)
		buf_append_u8(out, control_code(name));
	else if (is_character(name))
		buf_append_text(out, name);
	else
		return false;
	return true;
}

static int append_key(struct buf *out, const char *name, enum keyboard keyboard, struct error *err)
{
	auto_buf struct buf bytes = {0};
	if (!append_for_terminal(&bytes, name, keyboard == KEYBOARD_APPLICATION))
		return fail(
			err, E_INVALID,
			"there is no key \"%.40s\"; put words in text. Keys are separated by "
			"spaces: Enter, Escape, Tab, Shift-Tab, Space, Backspace, Delete, "
			"Insert, Up, Down, Left, Right, Home, End, PageUp, PageDown, F1 to F12, "
			"Ctrl-C and the like, Alt-x and the like, or one character",
			name);
	const struct key *key = find_key(name);
	if (keyboard != KEYBOARD_PIPE || is_character(name))
		buf_append(out, bytes.data, bytes.length);
	else if (key != NULL && key->on_pipe != NULL)
		buf_append_text(out, key->on_pipe);
	else
		return fail(err, E_INVALID,
			    "%s needs a terminal, and this process has none. To interrupt it, use "
			    "kill with signal INT; to end its input, set close",
			    name);
	return 0;
}

int keys_append(struct buf *out, const char *names, enum keyboard keyboard, struct error *err)
{
	auto_free char *copy = mem_strdup(names);
	char *rest;
	for (char *name = strtok_r(copy, SEPARATORS, &rest); name != NULL;
	     name = strtok_r(NULL, SEPARATORS, &rest))
		if (append_key(out, name, keyboard, err) < 0)
			return -1;
	return 0;
}
