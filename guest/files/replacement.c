#include "guest/files/replacement.h"

#include "base/fd.h"
#include "base/id.h"
#include "base/tar/unpack.h"
#include "guest/calls/job.h"
#include "guest/files/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char *name_temporary(struct replacement *replacement)
{
	/* Being killed from here on would leave the name behind. */
	job_defer_cancel();
	char name[ID_SIZE];
	id_random(name, TEMPORARY_PREFIX, TEMPORARY_DIGITS);
	replacement->temporary = mem_printf("%s/%s", replacement->directory, name);
	return replacement->temporary;
}

/* Where the file system allows, the content has no name until it is whole, so that not even a
 * crash leaves anything behind. */
static int create_content(struct replacement *replacement, mode_t mode)
{
	replacement->fd = open(replacement->directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (replacement->fd < 0)
		replacement->fd = open(name_temporary(replacement),
				       O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
	return replacement->fd < 0 ? -1 : 0;
}

static int open_over(struct replacement *replacement, const struct stat *old)
{
	if (access(replacement->path, W_OK) < 0 || create_content(replacement, 0600) < 0)
		return -1;
	/* Only a privileged guest can keep another user's ownership. */
	if (fchown(replacement->fd, old->st_uid, old->st_gid) < 0 && errno != EPERM &&
	    errno != EINVAL)
		return -1;
	replacement->mode = (int)(old->st_mode & ALLPERMS);
	return 0;
}

static int open_new(struct replacement *replacement)
{
	if (directory_create(replacement->directory, ACCESSPERMS) < 0)
		return -1;
	return create_content(replacement, DEFFILEMODE);
}

int replacement_open(struct replacement *replacement, const char *path, struct error *err)
{
	*replacement =
		(struct replacement){.fd = -1, .mode = -1, .path = path_follow_links(path, err)};
	if (replacement->path == NULL)
		return -1;
	replacement->directory = path_parent(replacement->path);
	if (path_names_directory(replacement->path))
		return path_require_regular(path, &(struct stat){.st_mode = S_IFDIR}, err);
	struct stat old;
	int result = stat(path, &old);
	if (result == 0) {
		if (path_require_regular(path, &old, err) < 0)
			return -1;
		result = open_over(replacement, &old);
	} else if (errno == ENOENT) {
		result = open_new(replacement);
	}
	return result < 0 ? fail_errno(err, "cannot write %s", path) : 0;
}

static int give_name(struct replacement *replacement)
{
	if (replacement->temporary != NULL)
		return 0;
	auto_free char *content = mem_printf("/proc/self/fd/%d", replacement->fd);
	return linkat(AT_FDCWD, content, AT_FDCWD, name_temporary(replacement), AT_SYMLINK_FOLLOW);
}

int replacement_sync(struct replacement *replacement, struct error *err)
{
	/* The kernel's own stamps are too coarse to tell quick changes apart in an ETag. */
	struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}};
	clock_gettime(CLOCK_REALTIME, &times[1]);
	futimens(replacement->fd, times);
	if ((replacement->mode >= 0 && fchmod(replacement->fd, (mode_t)replacement->mode) < 0) ||
	    fsync(replacement->fd) < 0)
		return fail_errno(err, "cannot write %s", replacement->path);
	return 0;
}

int replacement_commit(struct replacement *replacement, bool exclusive, struct error *err)
{
	if (give_name(replacement) < 0 ||
	    path_rename(replacement->temporary, replacement->path, !exclusive) < 0)
		return fail_errno(err, "cannot write %s", replacement->path);
	free(replacement->temporary);
	replacement->temporary = NULL;
	/* The change has been made, so failing to hurry it to the disk is no failure. */
	auto_fd int directory = open(replacement->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory >= 0)
		fsync(directory);
	return 0;
}

void replacement_close(struct replacement *replacement)
{
	if (replacement->temporary != NULL)
		unlink(replacement->temporary);
	fd_close(&replacement->fd);
	free(replacement->temporary);
	free(replacement->directory);
	free(replacement->path);
}
