/* Going through a tree of files with fts(3): by name, and never through a symbolic link in it. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <fts.h>

/* NULL and errno on failure. `follow_top` says whether `path` itself may be a link to follow. */
FTS *tree_open(const char *path, bool follow_top);
/* NULL at the end, when errno is 0 unless something failed. */
FTSENT *tree_read(FTS *tree);
/* The entry's path below `top`, which is what tree_open got. Empty for the top itself. */
const char *tree_relative(const FTSENT *entry, const char *top);
/* Closes *tree unless it is NULL, and sets it to NULL. */
void tree_close(FTS **tree);

#define auto_tree __attribute__((cleanup(tree_close)))
