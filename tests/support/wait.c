#include "tests/support/wait.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

void wait_pause(const char *place, const char *what, int64_t since_ms)
{
	int64_t waited_ms = clock_steady_ms() - since_ms;
	if (waited_ms > PATIENCE_MS)
		fail_test(place, "gave up waiting for %s", what);
	usleep(1000 * (waited_ms < 400 ? 2 + waited_ms / 8 : 50));
}

bool wait_for_fd(int fd, short events, int timeout_ms)
{
	struct pollfd watched = {.fd = fd, .events = events};
	int ready;
	do
		ready = poll(&watched, 1, timeout_ms);
	while (ready < 0 && errno == EINTR);
	return ready > 0;
}
