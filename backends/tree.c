#include "backends/tree.h"

#include "backends/wait.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/id.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A directory deeper than this is moved to the top, which bounds descriptors and the stack. */
#define DEPTH_MAX 16
#define SLICE_MS 200

/* One walk over the tree. */
struct pass {
	int top;
	int64_t deadline_ms;
	bool progressed;
	int failure; /* the latest errno */
};

static void remove_entry(struct pass *pass, int parent, const char *name, int depth);

static bool out_of_time(const struct pass *pass)
{
	return pass->progressed && clock_steady_ms() >= pass->deadline_ms;
}

static int remove_children(struct pass *pass, int parent, const char *name, int depth)
{
	auto_fd int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	if (directory == NULL)
		return -1;
	int self = fd_take(&fd);
	if (depth == 0)
		pass->top = self;
	for (struct dirent *entry; !out_of_time(pass) && (entry = readdir(directory)) != NULL;)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			remove_entry(pass, self, entry->d_name, depth + 1);
	return closedir(directory);
}

static int move_to_top(const struct pass *pass, int parent, const char *name)
{
	char new_name[ID_SIZE];
	id_random(new_name, "deep-", 16);
	return renameat(parent, name, pass->top, new_name);
}

static int remove_directory(struct pass *pass, int parent, const char *name, int depth)
{
	/* A mount point fails here with EBUSY. */
	if (unlinkat(parent, name, AT_REMOVEDIR) == 0)
		return 0;
	if ((errno != ENOTEMPTY && errno != EEXIST) || fchmodat(parent, name, 0700, 0) < 0)
		return -1;
	if (depth == DEPTH_MAX)
		return move_to_top(pass, parent, name);
	if (remove_children(pass, parent, name, depth) < 0)
		return -1;
	return unlinkat(parent, name, AT_REMOVEDIR);
}

static void remove_entry(struct pass *pass, int parent, const char *name, int depth)
{
	if (unlinkat(parent, name, 0) == 0 ||
	    (errno == EISDIR && remove_directory(pass, parent, name, depth) == 0))
		pass->progressed = true;
	else if (errno != ENOTEMPTY || pass->failure == 0)
		pass->failure = errno;
}

int tree_remove_slice(const char *path, struct error *err)
{
	struct pass pass = {.top = -1, .deadline_ms = clock_steady_ms() + SLICE_MS};
	remove_entry(&pass, AT_FDCWD, path, 0);
	struct stat status;
	if (lstat(path, &status) < 0 && errno == ENOENT)
		return 0;
	if (pass.progressed)
		return 1;
	errno = pass.failure;
	return fail_errno(err, "cannot remove %s", path);
}

int tree_remove(const char *path, struct error *err)
{
	int left;
	while ((left = tree_remove_slice(path, err)) > 0)
		if (wait_pause(0, err) < 0)
			return -1;
	return left;
}

int directory_sync(const char *path, struct error *err)
{
	auto_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return fd < 0 || fsync(fd) < 0 ? fail_errno(err, "cannot sync %s", path) : 0;
}
