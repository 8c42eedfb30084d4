/* Where a controller's cgroups go, on cgroups v1, v2 or a mixture. */
#pragma once

#include "base/error.h"

#include <limits.h>

/* On v2, a cgroup with processes cannot give controllers to children. So a server that has its
 * cgroup to itself moves into a child of this name. */
#define SERVER_LEAF "sandbar-server"

struct hierarchy {
	const char *controller;
	bool unified;          /* v2 */
	bool is_own;           /* `parent` is the server's cgroup */
	char parent[PATH_MAX]; /* the directory for the boxes' cgroups */
};

/* The text of /proc/self/mountinfo and /proc/self/cgroup. */
struct cgroup_view {
	const char *mounts;
	const char *memberships;
};

/* Touches no file. `parent` is a path from the hierarchy's root, or NULL for the server's own. */
int hierarchy_find(const struct cgroup_view *view, const char *controller, const char *parent,
		   struct hierarchy *found, struct error *err);
/* Makes sure that a new child of the parent can be made, and has the controller. */
int hierarchy_prepare(const struct hierarchy *hierarchy, struct error *err);
/* Both, for this process. */
int hierarchy_open(const char *controller, const char *parent, struct hierarchy *found,
		   struct error *err);

/* Writes to one of a cgroup's files. Leaves errno set on failure. */
int cgroup_write(const char *directory, const char *file, const char *text, struct error *err);
