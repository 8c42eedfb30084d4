#include "guest/network/tunnel.h"

#include "base/fd.h"
#include "guest/loop.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#define READ_SIZE (256 * KIB)

struct tunnel {
	struct call *call;
	struct watch socket;
	struct buf unsent; /* read, and waiting for room on the link */
	bool read_ended;
	bool write_ended;
	bool write_failed;
	/* While connecting: a server may listen on either family's loopback. */
	int port;
	int family;
};

static void release(struct call *call)
{
	struct tunnel *tunnel = call->state;
	/* A reset keeps a broken stream from looking whole. */
	if (!tunnel->write_ended && tunnel->socket.fd >= 0)
		setsockopt(tunnel->socket.fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
			   sizeof(struct linger));
	watch_close(&tunnel->socket);
	buf_free(&tunnel->unsent);
	free(tunnel);
}

/* A peer that stops reading may still have something to say, so a failure only drops the rest. */
static void write_body(struct tunnel *tunnel)
{
	struct call *call = tunnel->call;
	if (call->body.length > 0 && !tunnel->write_failed) {
		ssize_t sent =
			send(tunnel->socket.fd, call->body.data, call->body.length, MSG_NOSIGNAL);
		if (sent > 0)
			call_consume(call, (size_t)sent);
		tunnel->write_failed = sent < 0 && errno != EAGAIN && errno != EINTR;
	}
	if (tunnel->write_failed)
		call_consume(call, call->body.length);
	if (call->body_ended && call->body.length == 0 && !tunnel->write_ended) {
		shutdown(tunnel->socket.fd, SHUT_WR);
		tunnel->write_ended = true;
	}
}

static void send_unsent(struct tunnel *tunnel)
{
	struct buf *unsent = &tunnel->unsent;
	buf_consume(unsent, call_send_data(tunnel->call, unsent->data, unsent->length));
	if (unsent->length == 0)
		buf_free(unsent);
}

static int read_socket(struct tunnel *tunnel, struct error *err)
{
	static uint8_t data[READ_SIZE];
	ssize_t got = recv(tunnel->socket.fd, data, sizeof data, 0);
	if (got < 0)
		return errno == EAGAIN || errno == EINTR
			       ? 0
			       : fail(err, E_UNAVAILABLE,
				      "the connection was reset in the sandbox");
	size_t sent = call_send_data(tunnel->call, data, (size_t)got);
	buf_append(&tunnel->unsent, data + sent, (size_t)got - sent);
	tunnel->read_ended = got == 0;
	if (tunnel->read_ended)
		call_send_eof(tunnel->call);
	return 0;
}

static bool wants_to_read(const struct tunnel *tunnel)
{
	return !tunnel->read_ended && tunnel->unsent.length == 0;
}

static void pump(struct call *call)
{
	struct tunnel *tunnel = call->state;
	write_body(tunnel);
	send_unsent(tunnel);
	if (tunnel->read_ended && (tunnel->write_ended || tunnel->write_failed))
		call_succeed(call, json_object());
	else
		watch_set(&tunnel->socket, (wants_to_read(tunnel) ? EPOLLIN : 0) |
						   (call->body.length > 0 ? EPOLLOUT : 0));
}

static void socket_ready(struct watch *watch)
{
	struct tunnel *tunnel = container_of(watch, struct tunnel, socket);
	struct error err;
	if (wants_to_read(tunnel) && read_socket(tunnel, &err) < 0)
		call_fail(tunnel->call, &err);
	else
		pump(tunnel->call);
}

static void begin_pumping(struct tunnel *tunnel, json_t *head)
{
	static const struct call_handler handler = {pump, release};
	auto_buf struct buf text = {0};
	json_append(&text, head);
	json_decref(head);
	call_send_head(tunnel->call, text.data, text.length);
	setsockopt(tunnel->socket.fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
	tunnel->socket.ready = socket_ready;
	call_continue(tunnel->call, &handler, tunnel);
}

void tunnel_open(struct call *call, int fd, json_t *head)
{
	struct tunnel *tunnel = mem_alloc(sizeof *tunnel);
	*tunnel = (struct tunnel){.call = call, .socket.fd = fd};
	begin_pumping(tunnel, head);
}

/* Connecting */

static int dial(struct tunnel *tunnel, int family)
{
	in_port_t port = htons((uint16_t)tunnel->port);
	struct sockaddr_in v4 = {AF_INET, port, {htonl(INADDR_LOOPBACK)}, {0}};
	struct sockaddr_in6 v6 = {AF_INET6, port, 0, IN6ADDR_LOOPBACK_INIT, 0};
	watch_close(&tunnel->socket);
	tunnel->family = family;
	int fd = tunnel->socket.fd = fd_socket(family);
	int result = family == AF_INET ? connect(fd, (struct sockaddr *)&v4, sizeof v4)
				       : connect(fd, (struct sockaddr *)&v6, sizeof v6);
	if (result < 0 && errno != EINPROGRESS)
		return -1;
	watch_set(&tunnel->socket, EPOLLOUT);
	return 0;
}

static void dial_failed(struct tunnel *tunnel)
{
	if (tunnel->family == AF_INET && dial(tunnel, AF_INET6) == 0)
		return;
	struct error err;
	fail(&err, E_UNAVAILABLE,
	     "nothing listens on port %d in the sandbox; start a server on its localhost",
	     tunnel->port);
	call_fail(tunnel->call, &err);
}

static void dial_ended(struct watch *watch)
{
	struct tunnel *tunnel = container_of(watch, struct tunnel, socket);
	int problem = 0;
	getsockopt(watch->fd, SOL_SOCKET, SO_ERROR, &problem, &(socklen_t){sizeof problem});
	if (problem == 0)
		begin_pumping(tunnel, json_object());
	else
		dial_failed(tunnel);
}

int tunnel_connect(struct call *call, struct error *err)
{
	static const struct call_handler handler = {.release = release};
	struct tunnel *tunnel = mem_alloc(sizeof *tunnel);
	*tunnel = (struct tunnel){.call = call,
				  .socket = {.fd = -1, .ready = dial_ended},
				  .port = (int)json_get_int(call->args, "port", 0)};
	call_continue(call, &handler, tunnel);
	if (dial(tunnel, AF_INET) < 0)
		dial_failed(tunnel);
	return 0;
}
