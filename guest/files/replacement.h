/* Replaces a file's content all at once, or not at all. For use in a job. */
#pragma once

#include "base/error.h"

struct replacement {
	int fd;          /* write the new content here */
	char *path;      /* of the file itself, past any symbolic links */
	char *directory; /* that holds it */
	char *temporary; /* the new content's name, while it has one of its own */
};

/* Creates missing parents. An existing file must be regular and writable, and keeps its mode.
 * `path` is absolute. Close the replacement even after a failure. */
int replacement_open(struct replacement *replacement, const char *path, struct error *err);
/* Syncs the new content, and puts it in place. */
int replacement_commit(struct replacement *replacement, struct error *err);
/* Without a commit, this leaves the old file and no trace of the new one. */
void replacement_close(struct replacement *replacement);

#define auto_replacement __attribute__((cleanup(replacement_close)))
