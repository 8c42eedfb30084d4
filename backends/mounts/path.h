/* Absolute paths on the host. Those that these take and give have no ".", ".." or spare slash. */
#pragma once

#include "base/error.h"

/* The host's directories that hold its installed programs. Ends with NULL. */
extern const char *const system_directories[];

/* Makes any absolute path such a one, going by its text alone. */
char *path_normalize(const char *path);
char *path_parent(const char *path);
/* What is left of `path` below `directory`: "" for the directory itself, NULL if it is elsewhere.
 */
const char *path_below(const char *path, const char *directory);
bool path_is_system(const char *path);
/* In place, from a field of mountinfo, which writes a space as \040. */
const char *path_unescape(char *text);

typedef int path_link_fn(void *context, const char *link, const char *content, struct error *err);
/* Like realpath, but shows each symlink on the way to `on_link`, which may refuse it. */
char *path_resolve(const char *path, path_link_fn *on_link, void *context, struct error *err);
/* An O_PATH descriptor, or -1 and errno. It follows no symlink, so nothing can redirect it. */
int path_pin(int directory, const char *path);
