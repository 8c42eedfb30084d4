#include "guest/pod/relay.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/pod.h"
#include "guest/pod/door.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <unistd.h>

struct direction {
	int from;
	int to;
	size_t start;
	size_t end;
	uint8_t data[128 * KIB];
};

static struct pollfd next_event(const struct direction *direction)
{
	return direction->start < direction->end ? (struct pollfd){direction->to, POLLOUT, 0}
						 : (struct pollfd){direction->from, POLLIN, 0};
}

/* Returns false once either side has closed. */
static bool advance(struct direction *direction)
{
	if (direction->start == direction->end) {
		ssize_t got = read(direction->from, direction->data, sizeof direction->data);
		if (got <= 0)
			return got < 0 && errno == EAGAIN;
		direction->start = 0;
		direction->end = (size_t)got;
	}
	ssize_t sent = write(direction->to, direction->data + direction->start,
			     direction->end - direction->start);
	direction->start += (size_t)MAX(sent, 0);
	return sent >= 0 || errno == EAGAIN;
}

static void relay(int guest)
{
	static struct direction in, out;
	in.from = STDIN_FILENO;
	in.to = out.from = guest;
	out.to = STDOUT_FILENO;
	for (int64_t beat_due_ms = 0;;) {
		int64_t now_ms = clock_steady_ms();
		if (now_ms >= beat_due_ms) {
			if (write(STDERR_FILENO, "", 1) < 0)
				return;
			beat_due_ms = now_ms + POD_BEAT_MS;
		}
		struct pollfd watched[] = {next_event(&in), next_event(&out), {guest, 0, 0}};
		poll(watched, COUNT(watched), (int)(beat_due_ms - now_ms));
		if (watched[2].revents != 0 || (watched[0].revents != 0 && !advance(&in)) ||
		    (watched[1].revents != 0 && !advance(&out)))
			return;
	}
}

int relay_main(char **operands)
{
	prctl(PR_SET_DUMPABLE, 0);
	struct error err;
	auto_fd int guest = door_knock(&err);
	if (guest < 0) {
		fprintf(stderr, "%s\n", err.message);
		return EXIT_FAILURE;
	}
	if (fd_set_nonblocking(STDIN_FILENO) < 0 || fd_set_nonblocking(STDOUT_FILENO) < 0)
		return EXIT_FAILURE;
	relay(guest);
	return EXIT_SUCCESS;
}
