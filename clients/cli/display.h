/* Text for people and JSON for programs. A sandbox chooses some of it, so none of these lets a
 * control character through. */
#pragma once

#include "base/json.h"

/* Appends the text, with control characters and invalid UTF-8 written as escapes. */
void display_escape(struct buf *out, const char *text, size_t length);
/* One line on standard error, after "sandbar: ". */
void complain(const char *format, ...) PRINTF(1, 2);
/* One line on standard output. */
void display_line(const char *format, ...) PRINTF(1, 2);
void display_json(const json_t *value);
void display_json_line(const json_t *value);

struct column {
	const char *title;
	const char *member;
};

/* Prints an array of objects. A member that is an object shows as NAME=VALUE pairs. */
void display_table(const json_t *rows, const struct column *columns, size_t column_count);
