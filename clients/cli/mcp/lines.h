/* Cutting the client's bytes into messages, one a line. */
#pragma once

#include "base/json.h"

#define LINE_BYTES_MAX (32 * MIB)

/* Follows a line just closely enough to find its "id", so that even a request that is too long or
 * does not parse gets an answer that its sender recognises. */
struct id_finder {
	size_t depth;
	bool in_string;
	bool after_backslash;
	struct buf member; /* the start of the outermost object's current member */
	json_t *id;
};

/* A zeroed one is ready. Append to `input`. */
struct lines {
	struct buf input;
	bool ended;
	struct buf text; /* of the current line */
	bool is_too_long;
	struct id_finder finder;
};

/* The caller frees these. */
struct line {
	struct buf text;
	json_t *message; /* NULL if it is unreadable. Then: */
	struct error err;
	json_t *id; /* may be NULL */
};

/* Takes the next line that is not blank. Returns false when `input` is used up. */
bool lines_next(struct lines *lines, struct line *line);
void lines_free(struct lines *lines);
