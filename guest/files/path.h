/* Paths as the file methods take and give them. */
#pragma once

#include "base/json.h"

#include <sys/stat.h>

/* The absolute path that an argument names, to be freed. A relative one starts at the guest's
 * working directory. */
char *path_from_args(const json_t *args, const char *member, struct error *err);
json_t *path_to_json(const char *path);
/* The directory part of an absolute path, to be freed. */
char *path_parent(const char *path);
/* Follows the last component until it is not a symbolic link. The result need not exist, and is to
 * be freed. */
char *path_follow_links(const char *path, struct error *err);
/* Fails, saying what the file is instead, unless it is a regular one. */
int path_require_regular(const char *path, const struct stat *status, struct error *err);
