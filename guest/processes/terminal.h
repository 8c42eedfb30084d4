/* A process's pseudo-terminal. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

struct terminal {
	int master; /* does not block; -1 if there is no terminal, or no longer */
	/* Held until the leader exits, so that it may close and reopen its terminal. */
	int slave;
	int signaller; /* the pipe to its signaller, while it has one; otherwise -1 */
	unsigned short rows;
	unsigned short cols;
};

/* `size` is {rows, cols}. Close the terminal even after a failure. */
int terminal_open(struct terminal *terminal, const json_t *size, struct error *err);
/* Gives the signaller's end of its pipe, or leaves `*far_end` alone if none is needed. */
int terminal_open_signaller(struct terminal *terminal, int *far_end, struct error *err);
/* Like `write` to the master. */
ssize_t terminal_type(const struct terminal *terminal, const uint8_t *keys, size_t length);
/* Returns 1 if that changed the size, and otherwise 0. */
int terminal_resize(struct terminal *terminal, const json_t *size, struct error *err);
json_t *terminal_size(const struct terminal *terminal);
void terminal_close(struct terminal *terminal);

/* Whether this key, typed last, leaves a line that the terminal still holds back. */
bool terminal_leaves_line_open(const struct terminal *terminal, uint8_t key);
/* Appends what to type for the end of input. In an open line, Ctrl-D only hands the line over. */
void terminal_append_eof(const struct terminal *terminal, bool is_line_open, struct buf *keys);
