#include "base/net/tcp_connect.h"

#include "base/fd.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

static int await_connection(int fd, int timeout_ms)
{
	struct pollfd wanted = {.fd = fd, .events = POLLOUT};
	int ready;
	do
		ready = poll(&wanted, 1, timeout_ms);
	while (ready < 0 && errno == EINTR);
	int problem = ready < 0 ? errno : ETIMEDOUT;
	if (ready > 0)
		getsockopt(fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
	errno = problem;
	return problem == 0 ? 0 : -1;
}

int tcp_connect_address(const struct addrinfo *address, int timeout_ms)
{
	auto_fd int fd = socket(address->ai_family, SOCK_STREAM, 0);
	if (fd < 0 || fcntl(fd, F_SETFD, FD_CLOEXEC) < 0 || fd_set_nonblocking(fd) < 0)
		return -1;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	if (connect(fd, address->ai_addr, address->ai_addrlen) < 0 &&
	    (errno != EINPROGRESS || await_connection(fd, timeout_ms) < 0))
		return -1;
	return fd_take(&fd);
}

int tcp_connect(const char *host, const char *port, int timeout_ms, struct error *err)
{
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	struct addrinfo *addresses;
	int problem = getaddrinfo(host, port, &hints, &addresses);
	if (problem != 0)
		return fail(err, E_UNAVAILABLE, "cannot resolve %s: %s", host,
			    gai_strerror(problem));
	int fd = -1;
	for (struct addrinfo *each = addresses; each != NULL && fd < 0; each = each->ai_next)
		fd = tcp_connect_address(each, timeout_ms);
	if (fd < 0) {
		fail_errno(err, "cannot connect to %s, port %s", host, port);
		err->code = E_UNAVAILABLE;
	}
	freeaddrinfo(addresses);
	return fd;
}
