/* Starting and stopping the server, and accepting connections. */
#include "base/fd.h"
#include "base/log.h"
#include "server/http/connection.h"
#include "server/http/websocket_library.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <string.h>
#include <uv.h>

#define ACCEPTS_PER_TURN 64
#define ACCEPT_REST_MS 100

struct listener {
	uv_poll_t poll;
	int fd;
	bool local;
	bool failing;
	struct timer *rest;
};

static struct {
	const struct http_settings *settings;
	struct listener tcp;
	struct listener local;
	loop_fn *stopped;
} server;

static void tune_tcp(int fd)
{
	static const struct {
		int level, name, value;
	} options[] = {
		{IPPROTO_TCP, TCP_NODELAY, 1},
		/* A peer that vanishes while its request waits is noticed within two minutes. */
		{SOL_SOCKET, SO_KEEPALIVE, 1},
		{IPPROTO_TCP, TCP_KEEPIDLE, 60},
		{IPPROTO_TCP, TCP_KEEPINTVL, 15},
		{IPPROTO_TCP, TCP_KEEPCNT, 4},
		/* With megabytes queued in the kernel, a slow reader would look like a stalled one.
		 */
		{IPPROTO_TCP, TCP_NOTSENT_LOWAT, 512 * KIB},
	};
	for (size_t i = 0; i < COUNT(options); i++)
		setsockopt(fd, options[i].level, options[i].name, &options[i].value, sizeof(int));
}

/* The socket stays readable while we cannot accept, so watching it would spin. */
static void rest(struct listener *listener)
{
	uv_poll_stop(&listener->poll);
	timer_start(listener->rest, ACCEPT_REST_MS);
}

static void on_acceptable(uv_poll_t *poll, int status, int ready)
{
	struct listener *listener = container_of(poll, struct listener, poll);
	for (int i = 0; i < ACCEPTS_PER_TURN; i++) {
		if (status < 0 || !connections_have_room()) {
			rest(listener);
			return;
		}
		int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
		if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED))
			return;
		if (fd < 0) {
			if (!listener->failing)
				log_warn("accept_failed", "error", strerror(errno));
			listener->failing = true;
			rest(listener);
			return;
		}
		listener->failing = false;
		if (!listener->local)
			tune_tcp(fd);
		connection_open(server.settings, fd, listener->local);
	}
}

static void watch(void *context)
{
	struct listener *listener = context;
	uv_poll_start(&listener->poll, UV_READABLE, on_acceptable);
}

static void start_listener(struct listener *listener, int fd, bool local)
{
	*listener = (struct listener){.fd = fd, .local = local, .rest = timer_new(watch, listener)};
	uv_poll_init(uv_default_loop(), &listener->poll, fd);
	watch(listener);
}

static void stop_listener(struct listener *listener)
{
	uv_close((uv_handle_t *)&listener->poll, NULL);
	timer_free(listener->rest);
	listener->rest = NULL;
	fd_close(&listener->fd);
}

int http_server_start(const struct http_settings *settings, int tcp_fd, int unix_fd,
		      struct error *err)
{
	if (websocket_library_start(settings->connections_max, err) < 0) {
		fd_close(&tcp_fd);
		fd_close(&unix_fd);
		return -1;
	}
	server.settings = settings;
	start_listener(&server.tcp, tcp_fd, false);
	start_listener(&server.local, unix_fd, true);
	return 0;
}

static void on_connections_gone(void *context)
{
	websocket_library_stop(server.stopped, context);
}

void http_server_stop(uint64_t grace_ms, loop_fn *done, void *context)
{
	stop_listener(&server.tcp);
	stop_listener(&server.local);
	server.stopped = done;
	connections_stop(grace_ms, on_connections_gone, context);
}
