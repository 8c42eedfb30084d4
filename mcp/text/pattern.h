/* A caller's regular expression, with limits on what it may cost. One thread at a time. */
#pragma once

#include "base/error.h"

struct pattern;

struct pattern *pattern_new(const char *source, struct error *err);
/* Safe with NULL. */
void pattern_free(struct pattern *pattern);

/* Gives the matches that follow, on this thread, a second of processor time between them. */
void pattern_allow_time(struct pattern *pattern);
/* `line` is valid UTF-8. Returns 1 and where the match starts, 0 for none, or -1. */
int pattern_match(struct pattern *pattern, const char *line, size_t length, size_t *start,
		  struct error *err);
