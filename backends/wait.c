#include "backends/wait.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

static int leaving;

static void open_leaving(void)
{
	leaving = eventfd(0, EFD_CLOEXEC);
}

static int leaving_fd(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	pthread_once(&once, open_leaving);
	return leaving;
}

void waits_end(void)
{
	eventfd_write(leaving_fd(), 1);
}

/* Returns 1 if `fd` is ready, and 0 if time ran out. */
static int poll_unless_leaving(int fd, short events, int timeout_ms, struct error *err)
{
	struct pollfd watched[] = {{fd, events, 0}, {leaving_fd(), POLLIN, 0}};
	int ready;
	do
		ready = poll(watched, COUNT(watched), timeout_ms);
	while (ready < 0 && errno == EINTR);
	if (ready < 0)
		return fail_errno(err, "cannot wait");
	if (watched[1].revents != 0)
		return fail(err, E_UNAVAILABLE, "the server is shutting down; try again");
	return ready;
}

int wait_for(int fd, short events, int timeout_ms, const char *what, struct error *err)
{
	int ready = poll_unless_leaving(fd, events, timeout_ms, err);
	if (ready == 0)
		return fail(err, E_TIMEOUT, "waited %d seconds in vain for %s", timeout_ms / 1000,
			    what);
	return ready < 0 ? -1 : 0;
}

int wait_read(int fd, struct buf *bytes, size_t length, int timeout_ms, const char *what,
	      struct error *err)
{
	while (bytes->length < length) {
		size_t left = length - bytes->length;
		if (wait_for(fd, POLLIN, timeout_ms, what, err) < 0)
			return -1;
		ssize_t got = read(fd, buf_reserve(bytes, left), left);
		if (got <= 0)
			return 0;
		bytes->length += (size_t)got;
	}
	return 1;
}

int wait_pause(int duration_ms, struct error *err)
{
	return poll_unless_leaving(-1, 0, duration_ms, err);
}
