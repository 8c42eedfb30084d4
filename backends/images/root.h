/* A box's writable root: an overlay on its image, whose changes are in the box's directory.
 *
 * It is mounted only in a mount namespace of its own, and goes with the last process in that, so
 * the host has nothing to unmount. Set-id bits and devices have no effect in it. */
#pragma once

#include "backends/images/image.h"

#include <sys/types.h>

/* Its mount point, in the box's directory. */
#define BOX_ROOT "root"
#define BOX_OVERLAY "overlay"
/* What the box has changed. */
#define BOX_UPPER BOX_OVERLAY "/upper"
/* Its owner is the box's first id. */
#define BOX_IDS BOX_OVERLAY "/ids"

/* The host's ids that are the box's from 0 on. Under root there are 65,536 of the box's own.
 * Otherwise there is one: the server's user. */
struct id_range {
	uid_t uid;
	gid_t gid;
	uint32_t count;
};

/* A zeroed one is none. */
struct root {
	struct id_range ids; /* which own its files */
	/* In the mount namespace: the box's directory, at a path that the box's ids can walk, and
	 * BOX_ROOT in that. */
	char *box_path;
	char *path;
	int fd; /* the root's top, for use from outside. Its symlinks are hostile */
	int mount_namespace;
	int user_namespace; /* maps `ids` */
};

/* For `create`: claims the box's ids, unless it has them, and makes its directories. */
int root_create(const struct box *box, struct id_range *ids, struct error *err);
/* For `start`: mounts it. Close it once the engine has started. */
int root_open(const struct box *box, const struct image *image, struct root *root,
	      struct error *err);
/* For a spawn's `prepare`, which may be light: enters the mount namespace. Under root, that is all.
 * An ordinary user also becomes root in the user namespace. Fails with -1 and errno. */
int root_enter(const struct root *root);
void root_close(struct root *root);
/* For `destroy`: releases the ids, and calls image_release. */
box_action root_destroy;

#define auto_root __attribute__((cleanup(root_close)))
