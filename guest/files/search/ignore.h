/* What git would ignore: .git, and what .gitignore and .git/info/exclude name. A .gitignore counts
 * also outside a repository, and none counts inside a repository below it. */
#pragma once

#include <stdbool.h>

/* The rules on the way to the path that was last asked about. A zeroed one is ready. */
struct ignore {
	struct ignore_level *deepest;
};

/* `path` is absolute, tidy and free of symbolic links. Only the path itself is judged, so do not
 * ask about what is in an ignored directory. */
bool ignore_matches(struct ignore *ignore, const char *path, bool is_directory);
/* Forgets the rules, which are read again when they are needed. */
void ignore_clear(struct ignore *ignore);
