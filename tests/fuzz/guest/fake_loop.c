#include "tests/fuzz/guest/fake_loop.h"

#include "base/fd.h"
#include "guest/loop.h"
#include "tests/fuzz/fuzz.h"

#include <poll.h>

/* The line, and the two ends of a connection. All are static. */
static struct watch *watches[3];

void watch_set(struct watch *watch, uint32_t events)
{
	size_t i = 0;
	while (watches[i] != NULL && watches[i] != watch)
		CHECK(++i < COUNT(watches));
	watches[i] = watch;
	watch->events = events;
}

void watch_close(struct watch *watch)
{
	fd_close(&watch->fd);
}

/* Only a listener has one. */
void timer_start(struct timer *timer, int64_t delay_ms)
{
	abort();
}

bool watches_run(void)
{
	bool any = false;
	for (size_t i = 0; i < COUNT(watches) && watches[i] != NULL; i++) {
		/* epoll's events have the values of poll's. */
		struct pollfd wanted = {.fd = watches[i]->fd, .events = (short)watches[i]->events};
		if (wanted.events != 0 && poll(&wanted, 1, 0) > 0) {
			watches[i]->ready(watches[i]);
			any = true;
		}
	}
	return any;
}
