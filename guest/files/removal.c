#include "guest/files/removal.h"

#include "base/tree.h"
#include "guest/files/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool is_mount_point(const char *path)
{
	struct statx status;
	return statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
	       (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

/* Not every kernel tells of mount points, and this is the one that matters most. */
static bool is_working_directory(const char *path)
{
	struct stat here;
	struct stat there;
	return stat(".", &here) == 0 && lstat(path, &there) == 0 && here.st_dev == there.st_dev &&
	       here.st_ino == there.st_ino;
}

int removal_check(const char *path, struct error *err)
{
	if (path_names_directory(path) || is_mount_point(path) || is_working_directory(path))
		return fail(err, E_INVALID,
			    "%.300s cannot be moved or deleted itself: name something in it", path);
	return 0;
}

static int remove_entry(const FTSENT *entry)
{
	switch (entry->fts_info) {
	case FTS_D:
		if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
			chmod(entry->fts_accpath, entry->fts_statp->st_mode | S_IRWXU);
		return 0;
	case FTS_DP:
	case FTS_DNR:
		return rmdir(entry->fts_accpath);
	default:
		return unlink(entry->fts_accpath);
	}
}

int removal_run(const char *path, struct error *err)
{
	auto_tree FTS *tree =
		fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_XDEV, NULL);
	for (const FTSENT *entry; tree != NULL && (entry = tree_read(tree)) != NULL;)
		if (remove_entry(entry) < 0 && errno != ENOENT)
			return fail_errno(err, "cannot delete %s", entry->fts_path);
	return errno == 0 ? 0 : fail_errno(err, "cannot delete %s", path);
}
