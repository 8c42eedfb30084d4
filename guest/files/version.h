/* Keeping changes of one file apart: ETags, the conditions on them, and locks. */
#pragma once

#include "guest/calls/job.h"

#include <sys/stat.h>

struct etag {
	char text[24]; /* with its quotes */
};

struct etag etag_of(const struct stat *status);
/* `list` is as in If-Match. An ETag may lack its quotes. */
bool etag_is_listed(const struct stat *status, const char *list);

/* Checks the argument "if_match". `status` is NULL for a file that does not exist. */
int version_check_match(const json_t *args, const char *path, const struct stat *status,
			struct error *err);
/* Keeps other jobs from changing these names until this one ends. `other` may be NULL. A symbolic
 * link is a name of its own. */
int version_lock(struct job *job, const char *path, const char *other, struct error *err);
