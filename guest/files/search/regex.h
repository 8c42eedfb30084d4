/* The one regular expression of a job, with a limit on the time from its compiling on. */
#pragma once

#include "base/error.h"

struct regex_options {
	bool literal;
	bool ignore_case;
	unsigned seconds;
};

int regex_compile(const char *pattern, struct regex_options options, struct error *err);
/* `line` is valid UTF-8. Returns 1 and the match's start, or 0, or -1 if the expression is too
 * costly for this line. When the time is up it returns 0, even from the middle of a match. */
int regex_match(const char *line, size_t length, size_t *start, struct error *err);
bool regex_time_is_up(void);
