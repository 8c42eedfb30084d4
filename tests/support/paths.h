/* Where the things under test are. The caller frees the results. */
#pragma once

/* "sandbard", "sandbar" or "sandbar-guest", in the directory above this program's. */
char *path_of_binary(const char *name);
/* Under $SANDBAR_SOURCE_DIR, or else the source tree that this was built from. */
char *path_of_source(const char *relative);
/* Makes a directory with a unique name under $TMPDIR. NULL on failure. */
char *path_create_temporary(void);
