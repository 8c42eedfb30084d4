#include "backends/qemu/cache.h"

#include "backends/durable.h"
#include "backends/qemu/layout.h"
#include "backends/tree.h"
#include "backends/wait.h"
#include "base/fd.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* An entry is a directory, which is also its lock. A file enters it only when it is whole. */
#define WORK "work"
#define LOCK_RETRY_MS 50
#define KEEP_S (7L * 24 * 3600)

static int lock_entry(const struct box *box, const char *entry, const char *what, struct error *err)
{
	for (;;) {
		if (directory_create(entry, 0700) < 0)
			return fail_errno(err, "cannot create %s", entry);
		auto_fd int fd = open(entry, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		/* A sweep may remove it at any time before the lock is ours. */
		struct stat status;
		if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) {
			if (fstat(fd, &status) == 0 && status.st_nlink > 0)
				return fd_take(&fd);
		} else if (errno != EWOULDBLOCK && errno != ENOENT) {
			return fail_errno(err, "cannot lock %s", entry);
		}
		box_report(box, "waiting for %s, which another sandbox is preparing", what);
		if (wait_pause(LOCK_RETRY_MS, err) < 0)
			return -1;
	}
}

static void sweep_entry(const char *entry)
{
	auto_fd int fd = open(entry, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct stat status;
	if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || fstat(fd, &status) < 0)
		return;
	auto_free char *work = mem_printf("%s/" WORK, entry);
	struct error ignored;
	tree_remove(time(NULL) - status.st_mtime > KEEP_S ? entry : work, &ignored);
}

void cache_sweep(const char *directory)
{
	DIR *entries = opendir(directory);
	if (entries == NULL)
		return;
	for (struct dirent *entry; (entry = readdir(entries)) != NULL;) {
		auto_free char *path = mem_printf("%s/%s", directory, entry->d_name);
		if (entry->d_name[0] != '.')
			sweep_entry(path);
	}
	closedir(entries);
}

static bool is_complete(int entry_fd, const struct cached *cached)
{
	for (const char *const *name = cached->files; *name != NULL; name++)
		if (faccessat(entry_fd, *name, F_OK, 0) < 0)
			return false;
	return true;
}

static int build(const struct box *box, const char *entry, const struct cached *cached,
		 struct error *err)
{
	auto_free char *work = mem_printf("%s/" WORK, entry);
	if (tree_remove(work, err) < 0)
		return -1;
	if (mkdir(work, 0700) < 0)
		return fail_errno(err, "cannot create %s", work);
	int result = cached->build(box, work, cached->context, err);
	for (const char *const *name = cached->files; result == 0 && *name != NULL; name++) {
		auto_free char *made = mem_printf("%s/%s", work, *name);
		auto_free char *kept = mem_printf("%s/%s", entry, *name);
		result = file_publish(made, kept, 0444, err);
	}
	struct error ignored;
	tree_remove(work, &ignored);
	return result;
}

int cache_provide(const struct box *box, const struct cached *cached, struct error *err)
{
	const char *entry = cached->entry;
	auto_fd int fd = lock_entry(box, entry, cached->what, err);
	if (fd < 0)
		return -1;
	futimens(fd, NULL);
	if (!is_complete(fd, cached) && build(box, entry, cached, err) < 0)
		return -1;
	for (const char *const *file = cached->files; *file != NULL; file++) {
		auto_free char *path = mem_printf("%s/" VM_FILES "/%s", box->directory, *file);
		unlink(path);
		if (linkat(fd, *file, AT_FDCWD, path, 0) < 0)
			return fail_errno(err, "cannot link %s to %s", path, entry);
	}
	return 0;
}
