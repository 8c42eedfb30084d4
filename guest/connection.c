#include "guest/connection.h"

#include "base/fd.h"
#include "base/log.h"
#include "guest/loop.h"
#include "guest/pod/door.h"
#include "guest/serial/bridge.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define REST_MS 100
#define READ_SIZE (128 * KIB)
/* Bulk data waits while this much is queued. */
#define OUTGOING_SHORT (64 * KIB)
/* Only a peer that keeps asking and never reads gets this far. */
#define OUTGOING_MAX (64 * MIB)

static void accept_connection(struct watch *watch);
static void receive(struct watch *watch);

static const struct connection_handler *handler;
static struct watch listener = {.ready = accept_connection};
static struct watch peer = {.fd = -1, .ready = receive};
static struct buf incoming;
static struct buf outgoing;
static TAILQ_HEAD(, sender) senders = TAILQ_HEAD_INITIALIZER(senders);

static void drop(void)
{
	if (peer.fd < 0)
		return;
	watch_close(&peer);
	handler->closed();
	buf_free(&incoming);
	buf_free(&outgoing);
}

static void adopt(int fd)
{
	drop();
	peer.fd = fd;
	watch_set(&peer, EPOLLIN);
}

static void end_rest(struct timer *timer)
{
	watch_set(&listener, EPOLLIN);
}

static void accept_connection(struct watch *watch)
{
	static struct timer rest = {.fire = end_rest};
	int fd = accept4(listener.fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd >= 0) {
		adopt(fd);
	} else if (errno == EMFILE || errno == ENFILE) {
		/* The old connection's descriptor may serve the next attempt. Until then the
		 * listener stays readable, so watching it would spin. */
		drop();
		watch_set(&listener, 0);
		timer_start(&rest, REST_MS);
	}
}

static void answer_door(struct watch *watch)
{
	int fd = door_answer(listener.fd);
	if (fd >= 0)
		adopt(fd);
}

static int handle_frames(struct error *err)
{
	for (;;) {
		struct link_frame frame;
		int found = link_parse(incoming.data, incoming.length, LINK_SERVER_PAYLOAD_MAX,
				       &frame, err);
		if (found <= 0)
			return found;
		if (handler->frame(&frame, err) < 0)
			return -1;
		buf_consume(&incoming, LINK_HEADER_SIZE + frame.length);
	}
}

static void receive(struct watch *watch)
{
	ssize_t got = read(peer.fd, buf_reserve(&incoming, READ_SIZE), READ_SIZE);
	if (got < 0 && errno == EAGAIN)
		return;
	if (got <= 0) {
		drop();
		return;
	}
	incoming.length += (size_t)got;
	struct error err;
	if (handle_frames(&err) < 0) {
		log_warn("link_dropped", "error", err.message);
		drop();
	}
}

int connection_listen(const struct guest_options *options,
		      const struct connection_handler *new_handler, struct error *err)
{
	handler = new_handler;
	if (options->serial_fd >= 0)
		return bridge_start(options->serial_fd, adopt, err);
	int fd = options->listen_fd;
	int listening = 0;
	socklen_t size = sizeof listening;
	if (options->in_pod)
		listener.ready = answer_door;
	else if (getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listening, &size) < 0 || !listening ||
		 fd_set_nonblocking(fd) < 0)
		return fail(err, E_INVALID, "descriptor %d is not a listening socket", fd);
	listener.fd = fd;
	watch_set(&listener, EPOLLIN);
	return 0;
}

struct buf *connection_outgoing(void)
{
	return &outgoing;
}

void connection_flush(void)
{
	if (outgoing.length > 0) {
		ssize_t sent = write(peer.fd, outgoing.data, outgoing.length);
		if (sent > 0)
			buf_consume(&outgoing, (size_t)sent);
		else if (errno != EAGAIN || outgoing.length > OUTGOING_MAX)
			drop();
	}
	while (outgoing.length < OUTGOING_SHORT && !TAILQ_EMPTY(&senders)) {
		struct sender *sender = TAILQ_FIRST(&senders);
		connection_withdraw(sender);
		sender->resume(sender);
	}
	watch_set(&peer, outgoing.length > 0 ? EPOLLIN | EPOLLOUT : EPOLLIN);
}

bool connection_has_room(struct sender *sender)
{
	if (outgoing.length < OUTGOING_SHORT)
		return true;
	if (!sender->waiting)
		TAILQ_INSERT_TAIL(&senders, sender, entry);
	sender->waiting = true;
	return false;
}

void connection_withdraw(struct sender *sender)
{
	if (sender->waiting)
		TAILQ_REMOVE(&senders, sender, entry);
	sender->waiting = false;
}

void connection_trim(void)
{
	if (incoming.length == 0)
		buf_free(&incoming);
	if (outgoing.length == 0)
		buf_free(&outgoing);
}
