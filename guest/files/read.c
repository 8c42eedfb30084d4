#include "base/fd.h"
#include "base/link.h"
#include "guest/files/files.h"
#include "guest/files/path.h"

#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#define SIZE_UNKNOWN INT64_MAX

/* Looks before it opens, since opening a FIFO or a device is felt at its other end. */
static int open_regular(const char *path, struct stat *status, struct error *err)
{
	if (stat(path, status) < 0)
		return fail_errno(err, "cannot read %s", path);
	if (path_require_regular(path, status, err) < 0)
		return -1;
	auto_fd int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, status) < 0)
		return fail_errno(err, "cannot read %s", path);
	return path_require_regular(path, status, err) < 0 ? -1 : fd_take(&fd);
}

/* Returns less than a whole piece only at the end of the file. */
static ssize_t read_piece(int fd, const char *path, uint8_t piece[LINK_DATA_MAX], struct error *err)
{
	size_t length = 0;
	while (length < LINK_DATA_MAX) {
		ssize_t got = read(fd, piece + length, LINK_DATA_MAX - length);
		if (got < 0)
			return fail_errno(err, "cannot read %s", path);
		if (got == 0)
			break;
		length += (size_t)got;
	}
	return (ssize_t)length;
}

/* Files in /proc and /sys misstate their size, so the first piece has the last word. */
static int64_t true_size(const struct stat *status, ssize_t first_piece)
{
	if ((size_t)first_piece < LINK_DATA_MAX)
		return first_piece;
	return status->st_size >= first_piece ? status->st_size : SIZE_UNKNOWN;
}

static int send_file(struct job *job, const char *path, struct error *err)
{
	struct stat status;
	auto_fd int fd = open_regular(path, &status, err);
	uint8_t piece[LINK_DATA_MAX];
	ssize_t got = fd < 0 ? -1 : read_piece(fd, path, piece, err);
	if (got < 0)
		return -1;
	int64_t size = true_size(&status, got);
	json_t *head =
		size == SIZE_UNKNOWN ? json_object() : json_pack("{s:I}", "size", (json_int_t)size);
	if (job_send_head(job, head, err) < 0)
		return -1;
	/* A file that grows meanwhile is cut at the size that was announced. */
	for (int64_t left = size; got > 0; got = read_piece(fd, path, piece, err)) {
		if (job_send(job, piece, (size_t)MIN(got, left), err) < 0)
			return -1;
		left -= got;
		if (left <= 0)
			return 0;
	}
	if (got == 0 && size != 0 && size != SIZE_UNKNOWN)
		return fail(err, E_CONFLICT, "%s shrank while it was being read: try again", path);
	return (int)got;
}

json_t *file_read(struct job *job, const json_t *args, struct error *err)
{
	auto_free char *path = path_from_args(args, "path", err);
	return path == NULL || send_file(job, path, err) < 0 ? NULL : json_object();
}
