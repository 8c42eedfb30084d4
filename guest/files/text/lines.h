/* Reads a text file of any size as lines of valid UTF-8, in bounded memory. */
#pragma once

#include "base/encoding.h"

struct lines {
	/* The latest line, without its end. One of over 16 MiB comes in parts with one number. */
	const char *text;
	size_t length;
	uint64_t number;
	bool is_binary; /* by its start, and then it has no lines; a later NUL is part of its line
			 */
	bool failed;    /* so the lines ended early */

	int fd;
	struct decoder decoder;
	struct buf piece;
	struct buf decoded;
	struct buf repaired;
	uint8_t line_end;
	bool ended;
	bool in_line;
};

/* Turns a zeroed or a used reader to a new file, which stays the caller's. */
void lines_start(struct lines *lines, int fd);
bool lines_next(struct lines *lines);
void lines_free(struct lines *lines);
