#include "backends/qemu/files.h"

#include "backends/box_files.h"
#include "base/fd.h"

#include <fcntl.h>
#include <sys/stat.h>

int file_write_readable(const char *path, const struct buf *content, struct error *err)
{
	auto_fd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	if (fd < 0 || fchmod(fd, 0644) < 0 || fd_write_all(fd, content->data, content->length) < 0)
		return fail_errno(err, "cannot write %s", path);
	return 0;
}

int box_make_directory(const struct box *box, const char *name, struct error *err)
{
	auto_free char *path = box_path_of(box, name);
	if (directory_create(path, 0700) < 0 || chmod(path, 0711) < 0)
		return fail_errno(err, "cannot create %s", path);
	return 0;
}
