/* Whom a box runs as. Under an ordinary user it is that user. Under root it is a uid and gid of the
 * box's own, or with an image a range of them. */
#pragma once

#include "backends/backend.h"
#include "backends/images/root.h"
#include "backends/limits/limits.h"

#include <sys/types.h>

struct identity {
	bool separate; /* from the server's */
	uid_t uid;
	const char *directory;
	const char *guest_path;
	/* The same two, as bubblewrap finds them after identity_assume. */
	const char *reachable_directory;
	const char *reachable_guest_path;
	/* With a separate uid, identity_assume makes these reachable too. NULL for none. */
	const struct shares *shares;
	/* With an image: identity_assume becomes root of its user namespace. Otherwise NULL. */
	const struct root *root;
	struct cgroups cgroups; /* for identity_assume to enter */
	/* Bubblewrap reads the whole list of mounts for each that it makes, and needs none of those
	 * under /sys. With a separate uid, identity_assume detaches them. */
	bool without_sys;
};

/* Makes the sandbox's own directories in `directory`, and gives them to the box's uid. */
int identity_create(const char *directory, const struct backend_settings *settings,
		    struct error *err);
/* The same for a box with an image, which has its ids already and its home in its root. */
int identity_create_with(const char *directory, const struct id_range *ids, struct error *err);
/* Lets another box have the uid. */
void identity_release(const char *directory);

/* The result borrows both paths. */
int identity_load(struct identity *identity, const char *directory, const char *guest_path,
		  struct error *err);
/* Where a share is then, in the reachable directory. Async-signal-safe. */
#define SHARE_NAME_SIZE 16
void identity_name_share(char name[SHARE_NAME_SIZE], size_t index);
/* A `prepare` function for spawn, taking a struct identity. */
const char *identity_assume(void *context);
