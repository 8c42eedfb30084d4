#include "guest/serial/acceptor.h"

#include "base/memory.h"

#include <sys/socket.h>

#define REST_MS 100

static void end_rest(struct timer *timer)
{
	watch_set(&container_of(timer, struct acceptor, rest)->watch, EPOLLIN);
}

int acceptor_take(struct watch *watch, int flags)
{
	int fd = accept4(watch->fd, NULL, NULL, flags);
	if (fd < 0) {
		struct timer *rest = &container_of(watch, struct acceptor, watch)->rest;
		rest->fire = end_rest;
		watch_set(watch, 0);
		timer_start(rest, REST_MS);
	}
	return fd;
}
