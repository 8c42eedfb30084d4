#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(int *fd)
{
	int saved = errno;
	if (*fd >= 0)
		close(fd_take(fd));
	errno = saved;
}

int fd_take(int *fd)
{
	int taken = *fd;
	*fd = -1;
	return taken;
}

int fd_set_nonblocking(int fd)
{
	int flags = fcntl(fd, F_GETFL);
	return flags < 0 ? -1 : fcntl(fd, F_SETFL, flags | O_NONBLOCK);
}

/* macOS cannot set the flag as it opens. The gap is harmless, as spawn passes nothing on unasked.
 */
static int close_on_exec(int fd)
{
	fcntl(fd, F_SETFD, FD_CLOEXEC);
	return fd;
}

int fd_socket(int family)
{
	auto_fd int fd = socket(family, SOCK_STREAM, 0);
	return fd < 0 || fd_set_nonblocking(fd) < 0 ? -1 : close_on_exec(fd_take(&fd));
}

int fd_socket_pair(int *one, int *other)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) < 0)
		return -1;
	*one = close_on_exec(ends[0]);
	*other = close_on_exec(ends[1]);
	return 0;
}

int fd_pipe(int *read_end, int *write_end)
{
	int ends[2];
	if (pipe(ends) < 0)
		return -1;
	*read_end = close_on_exec(ends[0]);
	*write_end = close_on_exec(ends[1]);
	return 0;
}

int fd_write_all(int fd, const void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t written = write(fd, (const char *)data + done, length - done);
		if (written >= 0)
			done += (size_t)written;
		else if (errno != EINTR)
			return -1;
	}
	return 0;
}

int fd_read_all(int fd, struct buf *out, size_t limit)
{
	for (size_t total = 0; total <= limit;) {
		ssize_t got = read(fd, buf_reserve(out, 16 * KIB), 16 * KIB);
		if (got == 0)
			return 0;
		if (got > 0) {
			out->length += (size_t)got;
			total += (size_t)got;
		} else if (errno != EINTR) {
			return -1;
		}
	}
	errno = EFBIG;
	return -1;
}

int file_read_all(const char *path, struct buf *out, size_t limit)
{
	auto_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? -1 : fd_read_all(fd, out, limit);
}

int directory_create(const char *path, mode_t mode)
{
	auto_free char *partial = mem_strdup(path);
	for (char *end = partial + strspn(partial, "/");; end++) {
		if (*end != '/' && *end != '\0')
			continue;
		char separator = *end;
		*end = '\0';
		if (mkdir(partial, mode) < 0 && errno != EEXIST)
			return -1;
		if (separator == '\0')
			return 0;
		*end = separator;
	}
}
