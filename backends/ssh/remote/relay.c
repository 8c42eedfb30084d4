#include "backends/ssh/remote/relay.h"

#include "backends/queue.h"
#include "backends/ssh/records.h"
#include "base/clock.h"
#include "base/fd.h"

#include <poll.h>
#include <unistd.h>

#define ABANDONED_MS 60000

struct relay {
	int guest;
	bool heartbeat;
	struct buf from_server; /* part of a record */
	struct buf to_guest;
	struct buf to_server;
	int64_t heard_ms;
	int64_t answered_ms;
};

static bool hear_server(struct relay *relay)
{
	if (!relay->heartbeat)
		return queue_fill(STDIN_FILENO, &relay->to_guest);
	relay->heard_ms = clock_steady_ms();
	if (relay->heard_ms - relay->answered_ms >= BEAT_MS / 2 && relay->to_server.length == 0) {
		relay->answered_ms = relay->heard_ms;
		records_add_beat(&relay->to_server);
	}
	struct error ignored;
	return queue_fill(STDIN_FILENO, &relay->from_server) &&
	       records_unpack(&relay->from_server, &relay->to_guest, &ignored) == 0;
}

static bool hear_guest(struct relay *relay)
{
	return (relay->heartbeat ? records_read : queue_fill)(relay->guest, &relay->to_server);
}

static short reading(const struct buf *queue)
{
	return queue->length < QUEUE_FULL ? POLLIN : 0;
}

static short writing(const struct buf *queue)
{
	return queue->length > 0 ? POLLOUT : 0;
}

/* A side that has hung up is read to its end even into a full queue, which the kernel's buffer
 * bounds. */
static bool turn(struct relay *relay)
{
	struct pollfd watched[] = {
		{STDIN_FILENO, reading(&relay->to_guest), 0},
		{relay->guest, (short)(reading(&relay->to_server) | writing(&relay->to_guest)), 0},
		{STDOUT_FILENO, writing(&relay->to_server), 0},
	};
	poll(watched, COUNT(watched), relay->heartbeat ? ABANDONED_MS : -1);
	return (watched[0].revents == 0 || hear_server(relay)) &&
	       ((watched[1].revents & ~POLLOUT) == 0 || hear_guest(relay)) &&
	       (watched[2].revents & ~POLLOUT) == 0 &&
	       queue_flush(STDOUT_FILENO, &relay->to_server) &&
	       queue_flush(relay->guest, &relay->to_guest) &&
	       (!relay->heartbeat || clock_steady_ms() - relay->heard_ms < ABANDONED_MS);
}

void relay_run(int guest, bool heartbeat)
{
	struct relay relay = {
		.guest = guest, .heartbeat = heartbeat, .heard_ms = clock_steady_ms()};
	if (fd_set_nonblocking(STDIN_FILENO) < 0 || fd_set_nonblocking(STDOUT_FILENO) < 0)
		return;
	while (turn(&relay))
		continue;
	buf_free(&relay.from_server);
	buf_free(&relay.to_guest);
	buf_free(&relay.to_server);
}
