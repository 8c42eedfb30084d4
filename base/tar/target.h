/* Private to base/tar: the directory that an archive is unpacked into.
 *
 * Nothing outside it is touched, whatever the entries say. Each name is resolved from its
 * descriptor, one component at a time, and never through a symbolic link or "..". A file that is
 * there is replaced and never written to, so a hard link leads nowhere either. */
#pragma once

#include "base/id.h"
#include "base/tar/header.h"

#include <sys/queue.h>

struct tar_target {
	int root;
	const char *only;
	/* The latest entry: its name, the directory that holds it, and its last component. */
	char *name;
	int parent;
	const char *leaf;
	char temporary[ID_SIZE]; /* its name in `parent` until it is whole; else empty */
	int file;                /* write a regular file's content here; else -1 */
	SLIST_HEAD(, unsettled) directories;
	size_t directory_bytes;
};

/* Close it even after a failure. */
int tar_target_open(struct tar_target *target, const char *directory, const char *only,
		    struct error *err);
/* For a file, a link or a directory. The content comes between the two. */
int tar_target_begin(struct tar_target *target, const struct tar_header *entry, struct error *err);
int tar_target_commit(struct tar_target *target, const struct tar_header *entry, struct error *err);
/* Gives directories their modes and times, which had to wait for their content. */
int tar_target_settle(struct tar_target *target, struct error *err);
void tar_target_close(struct tar_target *target);
