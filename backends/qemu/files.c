#include "backends/qemu/files.h"

#include "backends/box_files.h"
#include "base/fd.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool box_has(const struct box *box, const char *name)
{
	auto_free char *path = box_path_of(box, name);
	return access(path, F_OK) == 0;
}

int file_write(const char *path, const struct buf *content, struct error *err)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0 || fchmod(fd, 0644) < 0 || fd_write_all(fd, content->data, content->length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

int file_publish(const char *from, const char *to, mode_t mode, struct error *err)
{
	auto_free char *copy = mem_strdup(to);
	auto_fd int directory = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	auto_fd int fd = directory < 0 ? -1 : open(from, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fchmod(fd, mode) < 0 || fsync(fd) < 0 || rename(from, to) < 0 ||
	    fsync(directory) < 0)
		return fail_errno(err, "cannot write %s", to);
	return 0;
}
