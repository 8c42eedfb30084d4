/* The user's files, reached from the project's top and never through a symbolic link. */
#pragma once

#include "base/error.h"

#include <sys/stat.h>

/* git's modes. 0 is a file that is absent. */
#define MODE_FILE 0100644
#define MODE_PROGRAM 0100755
#define MODE_LINK 0120000

bool is_git_directory(int fd);

/* Where a path's directories ran out. */
struct parent {
	int fd; /* of the directory that holds the path; -1 if there is none */
	const char *leaf;
	/* Without one: the length of the first part of the path that is no directory, */
	size_t stop;
	bool is_blocked; /* and whether something else is there. */
	bool is_in_git;  /* a directory on the way is a git directory, whatever its name */
};

int parent_open(struct parent *parent, int top, const char *path, struct error *err);
void parent_close(struct parent *parent);
#define auto_parent __attribute__((cleanup(parent_close)))

/* Whether `name` is a file or a link with this git mode and this content. -1 with errno. */
int file_matches(int directory, const char *name, unsigned mode, const char *oid);
/* Whether there is a file or a link of that name, and not just of one that the file system takes
 * for the same. */
bool file_has_exact_name(int directory, const char *name);

/* Removes what it can of a directory of ours. */
void tree_remove(const char *path);
/* Creates or replaces `directory`/`name`. */
int file_write(const char *directory, const char *name, const void *data, size_t length,
	       struct error *err);
/* A temporary file that goes when it is closed. -1 with errno. */
int file_open_nameless(void);
