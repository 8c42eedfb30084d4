#include "backends/limits/hierarchy.h"

#include "backends/mounts/path.h"
#include "base/fd.h"
#include "base/log.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT_MAX (16 * MIB)
#define REMEDY_V1 "run the server as root, or give --cgroup-parent a cgroup that it owns"
#define REMEDY_V2                                                                                  \
	"start it with `systemd-run --user --scope -p Delegate=yes sandbard` (as root, without "   \
	"--user), or give --cgroup-parent an empty cgroup that is delegated to it"

static bool has_word(const char *list, const char *word)
{
	for (size_t length; *list != '\0'; list += length + (list[length] != '\0')) {
		length = strcspn(list, ", \n");
		if (length == strlen(word) && strncmp(list, word, length) == 0)
			return true;
	}
	return false;
}

/* Each line is "number:controllers:path". A controller that no v1 line names is v2's. */
static char *find_membership(const char *memberships, struct hierarchy *found)
{
	auto_free char *copy = mem_strdup(memberships);
	const char *path = NULL;
	for (char *rest = copy, *line; (line = strsep(&rest, "\n")) != NULL;) {
		strsep(&line, ":");
		const char *controllers = strsep(&line, ":");
		if (line == NULL)
			continue;
		if (has_word(controllers, found->controller)) {
			found->unified = false;
			return mem_strdup(line);
		}
		if (*controllers == '\0') {
			found->unified = true;
			path = line;
		}
	}
	return mem_strdup(path);
}

/* A line of mountinfo is "id parent device root point ... - type source options". */
static bool locate_in_mount(char *line, const char *cgroup, struct hierarchy *found)
{
	char *kind = strstr(line, found->unified ? " - cgroup2 " : " - cgroup ");
	if (kind == NULL || !(found->unified || has_word(strrchr(kind, ' '), found->controller)))
		return false;
	for (int skipped = 0; skipped < 3; skipped++)
		strsep(&line, " ");
	char *root = strsep(&line, " ");
	char *point = strsep(&line, " ");
	if (point == NULL)
		return false;
	path_unescape(root);
	path_unescape(point);
	const char *below =
		strcmp(root, "/") == 0 ? cgroup + strspn(cgroup, "/") : path_below(cgroup, root);
	if (below != NULL)
		snprintf(found->parent, sizeof found->parent, "%s%s%s", point,
			 *below != '\0' ? "/" : "", below);
	return below != NULL;
}

int hierarchy_find(const struct cgroup_view *view, const char *controller, const char *parent,
		   struct hierarchy *found, struct error *err)
{
	*found = (struct hierarchy){.controller = controller, .is_own = parent == NULL};
	if (parent != NULL && (parent[0] != '/' || strstr(parent, "/..") != NULL ||
			       path_below(parent, "/sys/fs/cgroup") != NULL))
		return fail(err, E_INVALID,
			    "give --cgroup-parent a path as /proc/self/cgroup shows them, such as "
			    "/sandbar, and not %s",
			    parent);
	auto_free char *own = find_membership(view->memberships, found);
	char *leaf = own != NULL ? strrchr(own, '/') : NULL;
	if (leaf != NULL && strcmp(leaf + 1, SERVER_LEAF) == 0)
		*leaf = '\0';
	auto_free char *mounts = mem_strdup(view->mounts);
	for (char *rest = mounts, *line; own != NULL && (line = strsep(&rest, "\n")) != NULL;)
		if (locate_in_mount(line, parent != NULL ? parent : own, found))
			return 0;
	return fail(err, E_INVALID,
		    "no cgroup file system with the %s controller is mounted where the server can "
		    "use it; mount one on /sys/fs/cgroup",
		    controller);
}

int cgroup_write(const char *directory, const char *file, const char *text, struct error *err)
{
	auto_free char *path = mem_printf("%s/%s", directory, file);
	auto_fd int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || fd_write_all(fd, text, strlen(text)) < 0)
		return fail_errno(err, "cannot write %s to %s", text, path);
	return 0;
}

/* Empty if it cannot be read. */
static const char *read_text(const char *directory, const char *file, struct buf *text)
{
	auto_free char *path = mem_printf("%s/%s", directory, file);
	buf_free(text);
	file_read_all(path, text, TEXT_MAX);
	return buf_text(text);
}

/* Other programs' processes are never moved. */
static int vacate(const struct hierarchy *hierarchy, struct error *err)
{
	/* Only the true root has no type, and the rule does not bind it. */
	auto_buf struct buf text = {0};
	if (*read_text(hierarchy->parent, "cgroup.type", &text) == '\0' ||
	    *read_text(hierarchy->parent, "cgroup.procs", &text) == '\0')
		return 0;
	auto_free char *only_us = mem_printf("%d\n", getpid());
	if (strcmp(buf_text(&text), only_us) != 0)
		return fail(err, E_INVALID, "other processes than the server are in %s",
			    hierarchy->parent);
	auto_free char *leaf = mem_printf("%s/" SERVER_LEAF, hierarchy->parent);
	if (mkdir(leaf, 0755) < 0 && errno != EEXIST)
		return fail_errno(err, "cannot create %s", leaf);
	return cgroup_write(leaf, "cgroup.procs", LOG_NUMBER(getpid()), err);
}

static int delegate(const struct hierarchy *hierarchy, struct error *err)
{
	const char *parent = hierarchy->parent;
	auto_buf struct buf text = {0};
	if (has_word(read_text(parent, "cgroup.subtree_control", &text), hierarchy->controller))
		return 0;
	if (!has_word(read_text(parent, "cgroup.controllers", &text), hierarchy->controller))
		return fail(err, E_INVALID, "%s has not been given the %s controller", parent,
			    hierarchy->controller);
	auto_free char *change = mem_printf("+%s", hierarchy->controller);
	return vacate(hierarchy, err) < 0
		       ? -1
		       : cgroup_write(parent, "cgroup.subtree_control", change, err);
}

static int prepare(const struct hierarchy *hierarchy, struct error *err)
{
	if ((!hierarchy->is_own && directory_create(hierarchy->parent, 0755) < 0) ||
	    access(hierarchy->parent, W_OK) < 0)
		return fail_errno(err, "the server cannot make cgroups in %s", hierarchy->parent);
	return hierarchy->unified ? delegate(hierarchy, err) : 0;
}

int hierarchy_prepare(const struct hierarchy *hierarchy, struct error *err)
{
	struct error cause;
	if (prepare(hierarchy, &cause) == 0)
		return 0;
	return fail(err, E_INVALID, "%s; %s", cause.message,
		    hierarchy->unified ? REMEDY_V2 : REMEDY_V1);
}

int hierarchy_open(const char *controller, const char *parent, struct hierarchy *found,
		   struct error *err)
{
	/* Read once: a machine with many boxes has many mounts. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct buf mounts;
	static struct buf memberships;
	pthread_mutex_lock(&lock);
	if (mounts.length == 0 || memberships.length == 0) {
		read_text("/proc/self", "mountinfo", &mounts);
		read_text("/proc/self", "cgroup", &memberships);
	}
	struct cgroup_view view = {buf_text(&mounts), buf_text(&memberships)};
	bool failed = hierarchy_find(&view, controller, parent, found, err) < 0 ||
		      hierarchy_prepare(found, err) < 0;
	pthread_mutex_unlock(&lock);
	return failed ? -1 : 0;
}
