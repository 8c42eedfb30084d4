/* What a file has besides its content. These fail with -1 and errno. */
#pragma once

#include "backends/snapshots/copy.h"

#include <sys/stat.h>

/* For an open file or directory: the owner, extended attributes, mode and times. */
int attributes_copy(int source, int target, const struct stat *status, const struct id_shift *ids);
/* For what must not be opened, in a directory that nobody else can reach. */
int attributes_set(int directory, const char *name, const struct stat *status,
		   const struct id_shift *ids);
