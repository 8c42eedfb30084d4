#include "guest/pod/door.h"

#include "base/fd.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static const struct sockaddr_un address = {AF_UNIX, "\0sandbar-link"};

int door_listen(struct error *err)
{
	auto_fd int fd = fd_socket(AF_UNIX);
	if (fd < 0 || bind(fd, (const struct sockaddr *)&address, sizeof address) < 0 ||
	    listen(fd, SOMAXCONN) < 0)
		return fail_errno(err, "cannot listen for the link");
	return fd_take(&fd);
}

int door_connect(struct error *err)
{
	auto_fd int fd = fd_socket(AF_UNIX);
	if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
		return fail_errno(err, "cannot reach the guest");
	return fd_take(&fd);
}

bool door_admits(int fd)
{
	struct ucred peer;
	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) < 0 ||
	    peer.pid <= 1)
		return false;
	auto_free char *path = mem_printf("/proc/%d/status", peer.pid);
	auto_buf struct buf status = {0};
	/* The kernel escapes a newline in the process's name. */
	return file_read_all(path, &status, MIB) == 0 &&
	       strstr(buf_text(&status), "\nPPid:\t0\n") != NULL;
}
