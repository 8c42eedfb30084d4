/* Replaces a file's content all at once, or not at all. For use in a job. */
#pragma once

#include "base/error.h"

struct replacement {
	int fd;          /* write the new content here */
	int mode;        /* the old file's, unless you change it; -1 leaves it to the umask */
	char *path;      /* of the file itself, past any symbolic links */
	char *directory; /* that holds it */
	char *temporary; /* the new content's name, while it has one of its own */
};

/* Creates missing parents. An existing file must be regular and writable, and keeps its mode.
 * `path` is absolute. Close the replacement even after a failure. */
int replacement_open(struct replacement *replacement, const char *path, struct error *err);
/* Ends the writing. It is the slow part, so last checks go between this and the commit. */
int replacement_sync(struct replacement *replacement, struct error *err);
/* Puts the new content in place. If `exclusive`, a file that is there is a conflict. */
int replacement_commit(struct replacement *replacement, bool exclusive, struct error *err);
/* Without a commit, this leaves the old file and no trace of the new one. */
void replacement_close(struct replacement *replacement);

#define auto_replacement __attribute__((cleanup(replacement_close)))
