#include "backends/snapshots/entry.h"

#include "backends/snapshots/attributes.h"
#include "backends/snapshots/content.h"
#include "base/clock.h"
#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define PAUSE_EVERY_MS 100
/* Less than any file takes of a disk. */
#define ENTRY_BYTES 8

int walk_overtaken(struct walk *walk)
{
	return fail(walk->err, E_CONFLICT,
		    "the sandbox's files kept changing while they were copied; try again");
}

int walk_pause_if_due(struct walk *walk)
{
	uint64_t bytes_max = walk->copy->bytes_max;
	if (bytes_max > 0 && walk->tally->bytes + walk->tally->files * ENTRY_BYTES > bytes_max)
		return walk_overtaken(walk);
	if (walk->pause == NULL || clock_steady_ms() - walk->paused_ms < PAUSE_EVERY_MS)
		return 0;
	walk->paused_ms = clock_steady_ms();
	return walk->pause(walk->copy, walk->tally, walk->err);
}

void walk_sync_later(struct walk *walk, int *fd)
{
	if (walk->written < SYNCED_SINGLY_MAX) {
		sync_file_range(*fd, 0, 0, SYNC_FILE_RANGE_WRITE);
		walk->unsynced[walk->written] = fd_take(fd);
	}
	walk->written++;
}

/* If the workload has a lease on it, the kernel takes that away after a while. */
int entry_open(struct walk *walk, int pinned)
{
	char path[32];
	snprintf(path, sizeof path, "/proc/self/fd/%d", pinned);
	int fd;
	while ((fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0 && errno == EWOULDBLOCK &&
	       walk_pause_if_due(walk) == 0)
		poll(NULL, 0, PAUSE_EVERY_MS);
	return fd;
}

static int copy_file(struct walk *walk, int pinned, const struct stat *status)
{
	auto_fd int source = entry_open(walk, pinned);
	if (source < 0)
		return -1;
	auto_fd int target =
		openat(walk->target, walk->name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (target < 0)
		return -1;
	for (off_t offset = 0; offset < status->st_size;) {
		ssize_t written = content_copy_slice(source, target, &offset, status->st_size);
		if (written < 0 || walk_pause_if_due(walk) < 0)
			return -1;
		walk->tally->bytes += (uint64_t)written;
	}
	if (attributes_copy(source, target, status, &walk->copy->ids) < 0)
		return -1;
	walk_sync_later(walk, &target);
	return 0;
}

static int copy_special(struct walk *walk, int pinned, const struct stat *status)
{
	char text[PATH_MAX + 1] = {0};
	if (S_ISLNK(status->st_mode)
		    ? readlinkat(pinned, "", text, PATH_MAX) < 0 ||
			      symlinkat(text, walk->target, walk->name) < 0
		    : mknodat(walk->target, walk->name, status->st_mode & S_IFMT, 0) < 0)
		return -1;
	return attributes_set(walk->target, walk->name, status, &walk->copy->ids);
}

static int copy_leaf(struct walk *walk, int pinned, const struct stat *status)
{
	return (S_ISREG(status->st_mode) ? copy_file : copy_special)(walk, pinned, status);
}

/* The last name takes the place of the spare link, since a file may have all the links it can. */
static int copy_linked(struct walk *walk, int pinned, const struct stat *status)
{
	char key[40];
	snprintf(key, sizeof key, "%jx-%jx", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
	struct stat copied;
	if (fstatat(walk->links, key, &copied, AT_SYMLINK_NOFOLLOW) < 0)
		return copy_leaf(walk, pinned, status) < 0
			       ? -1
			       : linkat(walk->target, walk->name, walk->links, key, 0);
	return copied.st_nlink < status->st_nlink
		       ? linkat(walk->links, key, walk->target, walk->name, 0)
		       : renameat(walk->links, key, walk->target, walk->name);
}

int entry_copy(struct walk *walk, int pinned, const struct stat *status)
{
	return (status->st_nlink > 1 ? copy_linked : copy_leaf)(walk, pinned, status);
}
