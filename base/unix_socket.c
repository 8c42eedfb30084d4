#include "base/unix_socket.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* A path too long for sun_path goes through a descriptor of its directory, left in *directory. */
static int make_address(const char *path, struct sockaddr_un *address, int *directory)
{
	*address = (struct sockaddr_un){.sun_family = AF_UNIX};
	size_t size = sizeof address->sun_path;
	if (strlen(path) < size) {
		text_copy(address->sun_path, size, path);
		return 0;
	}
#ifdef WITH_SERVER
	const char *name = strrchr(path, '/');
	if (name != NULL) {
		auto_free char *parent = mem_printf("%.*s", (int)(name - path), path);
		*directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (*directory < 0)
			return -1;
		if (snprintf(address->sun_path, size, "/proc/self/fd/%d%s", *directory, name) <
		    (int)size)
			return 0;
	}
#endif
	errno = ENAMETOOLONG;
	return -1;
}

static int open_socket(const char *path, bool listening)
{
	struct sockaddr_un address;
	auto_fd int directory = -1;
	auto_fd int fd = fd_socket(AF_UNIX);
	if (fd < 0 || make_address(path, &address, &directory) < 0)
		return -1;
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	if (listening ? bind(fd, generic, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0
		      : connect(fd, generic, sizeof address) < 0)
		return -1;
	return fd_take(&fd);
}

int unix_listen(const char *path, struct error *err)
{
	unlink(path);
	int fd = open_socket(path, true);
	return fd >= 0 ? fd : fail_errno(err, "cannot listen on %s", path);
}

int unix_connect(const char *path, struct error *err)
{
	int fd = open_socket(path, false);
	if (fd >= 0)
		return fd;
	fail_errno(err, "cannot connect to %s", path);
	if (errno == ECONNREFUSED)
		err->code = E_NOT_FOUND;
	return -1;
}
