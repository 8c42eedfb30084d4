/* Keys by name, as the bytes that an xterm sends for them. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum keyboard {
	KEYBOARD_PIPE, /* only keys that are text */
	KEYBOARD_TERMINAL,
	KEYBOARD_APPLICATION, /* a terminal whose program asked for the other cursor keys */
};

/* `names` is such as "Down Down Enter" or "Ctrl-C". None of the bytes is a NUL. */
int keys_append(struct buf *out, const char *names, enum keyboard keyboard, struct error *err);
