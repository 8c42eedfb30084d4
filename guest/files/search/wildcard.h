/* Patterns for paths, as in .gitignore: *, ?, [a-z] and \ within a name, and ** for any number of
 * directories. The time for a match is at most the product of the two lengths. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

bool wildcard_matches(const char *pattern, const char *path);

/* A pattern that may also have {a,b}. Without a slash, it is for the last component alone. */
struct glob {
	struct buf choices; /* patterns, each with its NUL */
	size_t count;
	bool anchored;
};

/* Free it even after a failure. */
int glob_compile(struct glob *glob, const char *pattern, struct error *err);
bool glob_matches(const struct glob *glob, const char *path);
void glob_free(struct glob *glob);
