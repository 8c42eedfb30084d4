/* An entry is pinned without being opened, and then judged by its descriptor, so it cannot be
 * swapped for a link or a FIFO. The way back up is `..`, checked against the way down. */
#include "backends/snapshots/walk.h"

#include "backends/snapshots/attributes.h"
#include "backends/snapshots/entry.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/utf8.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define AS_DIRECTORY (O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)
/* In the target: a link to each file that has more names to come. */
#define LINKS "links"

/* A directory above the present one. */
struct level {
	dev_t device;
	ino_t inode;
	off_t resume_at;
};

static void move_to(struct walk *walk, int *source, int *target)
{
	fd_close(&walk->source);
	fd_close(&walk->target);
	walk->source = fd_take(source);
	walk->target = fd_take(target);
}

static int descend(struct walk *walk, int pinned, off_t resume_at)
{
	struct stat here;
	auto_fd int source = entry_open(walk, pinned);
	if (source < 0 || fstat(walk->source, &here) < 0 ||
	    mkdirat(walk->target, walk->name, 0700) < 0)
		return -1;
	auto_fd int target = openat(walk->target, walk->name, AS_DIRECTORY);
	if (target < 0)
		return -1;
	buf_append(&walk->levels, &(struct level){here.st_dev, here.st_ino, resume_at},
		   sizeof(struct level));
	move_to(walk, &source, &target);
	return 1;
}

static int finish_directory(struct walk *walk, mode_t added)
{
	struct stat status;
	if (fstat(walk->source, &status) < 0)
		return -1;
	status.st_mode |= added;
	if (attributes_copy(walk->source, walk->target, &status, &walk->copy->ids) < 0)
		return -1;
	walk_sync_later(walk, &walk->target);
	return 0;
}

static int ascend(struct walk *walk)
{
	struct level level;
	walk->levels.length -= sizeof level;
	memcpy(&level, walk->levels.data + walk->levels.length, sizeof level);
	struct stat above;
	auto_fd int source = openat(walk->source, "..", AS_DIRECTORY);
	if (source < 0 || fstat(source, &above) < 0)
		return -1;
	if (above.st_dev != level.device || above.st_ino != level.inode)
		return walk_overtaken(walk);
	auto_fd int target = openat(walk->target, "..", AS_DIRECTORY);
	if (target < 0 || finish_directory(walk, 0) < 0 ||
	    lseek(source, level.resume_at, SEEK_SET) < 0)
		return -1;
	move_to(walk, &source, &target);
	return walk_pause_if_due(walk);
}

static bool is_left_out(int pinned, const struct stat *status)
{
	struct statx more;
	return S_ISSOCK(status->st_mode) || S_ISBLK(status->st_mode) ||
	       (S_ISCHR(status->st_mode) && status->st_rdev != 0) ||
	       (statx(pinned, "", AT_EMPTY_PATH, 0, &more) == 0 &&
		(more.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0);
}

/* Returns 1 if it has entered a directory. */
static int copy_entry(struct walk *walk, const struct dirent64 *entry)
{
	if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
		return 0;
	text_copy(walk->name, sizeof walk->name, entry->d_name);
	walk->tally->files++;
	if (walk_pause_if_due(walk) < 0)
		return -1;
	struct stat status;
	auto_fd int pinned = openat(walk->source, walk->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	if (pinned < 0 || fstat(pinned, &status) < 0)
		return errno == ENOENT ? 0 : -1;
	if (is_left_out(pinned, &status))
		return 0;
	int result = S_ISDIR(status.st_mode) ? descend(walk, pinned, entry->d_off)
					     : entry_copy(walk, pinned, &status);
	/* A name that was made anew may be listed twice. */
	return result < 0 && errno == EEXIST && walk->err->code == E_NONE ? 0 : result;
}

/* Returns 0 at the end of the present directory, and 1 if there is more to do first. */
static int copy_some_entries(struct walk *walk)
{
	_Alignas(struct dirent64) char listing[4 * KIB];
	ssize_t length = getdents64(walk->source, listing, sizeof listing);
	if (length <= 0)
		return length == 0 || errno == ENOENT ? 0 : -1;
	for (ssize_t at = 0; at < length;) {
		const struct dirent64 *entry = (const struct dirent64 *)(listing + at);
		int result = copy_entry(walk, entry);
		if (result != 0)
			return result;
		at += entry->d_reclen;
	}
	return 1;
}

static int copy_tree(struct walk *walk, int top, const char *path)
{
	text_copy(walk->name, sizeof walk->name, basename(path));
	if (mkdirat(top, walk->name, 0700) < 0)
		return -1;
	auto_fd int source = open(path, AS_DIRECTORY);
	if (source < 0)
		return errno == ENOENT ? 0 : -1;
	auto_fd int target = openat(top, walk->name, AS_DIRECTORY);
	if (target < 0)
		return -1;
	move_to(walk, &source, &target);
	for (int more; (more = copy_some_entries(walk)) != 0 || walk->levels.length > 0;)
		if (more < 0 || (more == 0 && ascend(walk) < 0))
			return -1;
	return finish_directory(walk, S_IRWXU);
}

/* What is left are files with a name outside the trees. */
static int remove_links(struct walk *walk, int top)
{
	DIR *links = fdopendir(walk->links);
	if (links == NULL)
		return -1;
	fd_take(&walk->links);
	for (struct dirent *entry; (entry = readdir(links)) != NULL;)
		unlinkat(dirfd(links), entry->d_name, 0);
	closedir(links);
	return unlinkat(top, LINKS, AT_REMOVEDIR);
}

static int copy_all(struct walk *walk)
{
	auto_fd int top = open(walk->copy->target, AS_DIRECTORY);
	if (top < 0 || mkdirat(top, LINKS, 0700) < 0 ||
	    (walk->links = openat(top, LINKS, AS_DIRECTORY)) < 0)
		return -1;
	for (const char *const *tree = walk->copy->trees; *tree != NULL; tree++)
		if (copy_tree(walk, top, *tree) < 0)
			return -1;
	if (remove_links(walk, top) < 0)
		return -1;
	if (walk->written > SYNCED_SINGLY_MAX)
		return syncfs(top);
	for (size_t i = 0; i < walk->written; i++)
		if (fsync(walk->unsynced[i]) < 0)
			return -1;
	return fsync(top);
}

int walk_trees(const struct copy *copy, struct tally *tally, walk_pause_fn *pause,
	       struct error *err)
{
	*err = (struct error){0};
	struct walk walk = {.copy = copy,
			    .tally = tally,
			    .pause = pause,
			    .paused_ms = clock_steady_ms(),
			    .err = err,
			    .source = -1,
			    .target = -1,
			    .links = -1};
	int result = copy_all(&walk);
	if (result < 0 && err->code == E_NONE) {
		auto_buf struct buf name = {0};
		utf8_append_valid(&name, (const uint8_t *)walk.name, strlen(walk.name));
		fail_errno(err, "cannot copy the sandbox's files, at \"%s\"", buf_text(&name));
	}
	for (size_t i = 0; i < walk.written && i < SYNCED_SINGLY_MAX; i++)
		fd_close(&walk.unsynced[i]);
	fd_close(&walk.source);
	fd_close(&walk.target);
	fd_close(&walk.links);
	buf_free(&walk.levels);
	return result;
}
