/* Paths as the file methods take and give them. */
#pragma once

#include "base/json.h"

#include <sys/stat.h>

/* The absolute path that an argument names, to be freed. A relative one starts at the guest's
 * working directory, which is also what an absent one names. It is tidied. */
char *path_from_args(const json_t *args, const char *member, struct error *err);
/* The bytes that an argument stands for in the text form of names, to be freed. */
char *name_from_args(const json_t *args, const char *member);
json_t *path_to_json(const char *path);

/* `path` as seen from `directory`, to be freed. */
char *path_join(const char *directory, const char *path);
/* An absolute path without empty and "." components, to be freed. */
char *path_tidy(const char *path);
/* Whether its spelling allows only a directory, as a final slash does. */
bool path_names_directory(const char *path);
/* By spelling. A directory is within itself. */
bool path_is_within(const char *path, const char *directory);
/* The last component. */
const char *path_name(const char *path);
/* The directory part of an absolute path, to be freed. */
char *path_parent(const char *path);
/* Follows the last component until it is not a symbolic link. The result need not exist, and is to
 * be freed. */
char *path_follow_links(const char *path, struct error *err);
/* Fails, saying what the file is instead, unless it is a regular one. */
int path_require_regular(const char *path, const struct stat *status, struct error *err);
/* Opens a regular file for reading, and never blocks. */
int path_open_regular(const char *path, struct stat *status, struct error *err);
/* Fails with -1 and errno, which is EEXIST if `to` exists and may not be overwritten. */
int path_rename(const char *from, const char *to, bool overwrite);
