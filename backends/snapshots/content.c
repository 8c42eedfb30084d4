#include "backends/snapshots/content.h"

#include "base/memory.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include <linux/fs.h>

#define SLICE_BYTES ((off_t)(16 * MIB))

static ssize_t copy_range(int source, int target, off_t *offset, size_t length)
{
	if (lseek(target, *offset, SEEK_SET) < 0)
		return -1;
	ssize_t copied = copy_file_range(source, offset, target, NULL, length, 0);
	if (copied < 0 &&
	    (errno == EXDEV || errno == ENOSYS || errno == ENOTSUP || errno == EINVAL))
		return sendfile(target, source, offset, length);
	return copied;
}

static int end_with_hole(int target, off_t *offset, off_t size)
{
	*offset = size;
	return ftruncate(target, size);
}

ssize_t content_copy_slice(int source, int target, off_t *offset, off_t size)
{
	if (*offset == 0 && ioctl(target, FICLONE, source) == 0) {
		*offset = size;
		return 0;
	}
	off_t start = lseek(source, *offset, SEEK_DATA);
	off_t end = start < 0 ? -1 : lseek(source, start, SEEK_HOLE);
	if (end < 0 && errno != ENXIO)
		return -1;
	if (end < 0 || start >= size)
		return end_with_hole(target, offset, size);
	*offset = start;
	ssize_t copied = copy_range(source, target, offset,
				    (size_t)MIN(MIN(end, size) - start, SLICE_BYTES));
	return copied == 0 ? end_with_hole(target, offset, size) : copied;
}
