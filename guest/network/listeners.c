#include "guest/network/listeners.h"

#include "base/fd.h"
#include "guest/loop.h"
#include "guest/network/trust.h"
#include "guest/network/tunnel.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/socket.h>

/* After running out of descriptors. */
#define PAUSE_MS 100

struct listener {
	struct watch socket;
	int port; /* 0 for the proxy's */
	TAILQ_ENTRY(listener) entry;
};

struct acceptor {
	struct call *call;
	TAILQ_ENTRY(acceptor) entry;
};

static TAILQ_HEAD(, listener) listeners = TAILQ_HEAD_INITIALIZER(listeners);
static TAILQ_HEAD(, acceptor) acceptors = TAILQ_HEAD_INITIALIZER(acceptors);

static void watch_listeners(struct timer *timer);
static struct timer pause_timer = {.fire = watch_listeners};

static void watch_listeners(struct timer *timer)
{
	bool wanted = !TAILQ_EMPTY(&acceptors) && !timer_is_running(&pause_timer);
	struct listener *listener;
	TAILQ_FOREACH (listener, &listeners, entry)
		watch_set(&listener->socket, wanted ? EPOLLIN : 0);
}

static void release_acceptor(struct call *call)
{
	struct acceptor *acceptor = call->state;
	TAILQ_REMOVE(&acceptors, acceptor, entry);
	free(acceptor);
	watch_listeners(NULL);
}

static void connection_waits(struct watch *watch)
{
	const struct listener *listener = container_of(watch, struct listener, socket);
	if (TAILQ_EMPTY(&acceptors))
		return;
	int fd = accept4(watch->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	if (fd >= 0) {
		struct call *call = TAILQ_FIRST(&acceptors)->call;
		release_acceptor(call);
		tunnel_open(call, fd, json_pack("{s:i}", "port", listener->port));
	} else if (errno != EAGAIN && errno != ECONNABORTED) {
		timer_start(&pause_timer, PAUSE_MS);
		watch_listeners(NULL);
	}
}

static struct listener *listen_on(int port, struct error *err)
{
	struct sockaddr_in address = {
		AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}, {0}};
	auto_fd int fd = fd_socket(AF_INET);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) < 0 ||
	    bind(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
	    listen(fd, SOMAXCONN) < 0) {
		fail_errno(err, "cannot listen on port %d in the sandbox", port);
		return NULL;
	}
	struct listener *listener = mem_alloc(sizeof *listener);
	listener->socket = (struct watch){.fd = fd_take(&fd), .ready = connection_waits};
	listener->port = port;
	TAILQ_INSERT_TAIL(&listeners, listener, entry);
	return listener;
}

int listeners_init(struct error *err)
{
	/* The port can be taken only where the sandbox shares its network. */
	struct listener *proxy = listen_on(LINK_PROXY_PORT, err);
	if (proxy == NULL && (proxy = listen_on(0, err)) == NULL)
		return -1;
	proxy->port = 0;
	struct sockaddr_in address = {0};
	getsockname(proxy->socket.fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
	return ntohs(address.sin_port);
}

static bool is_wanted(const json_t *ports, int port)
{
	for (size_t i = 0; i < json_array_size(ports); i++)
		if (json_integer_value(json_array_get(ports, i)) == port)
			return true;
	return port == 0;
}

static bool is_open(int port)
{
	const struct listener *listener;
	TAILQ_FOREACH (listener, &listeners, entry)
		if (listener->port == port)
			return true;
	return false;
}

int listeners_set(struct call *call, struct error *err)
{
	trust_set(json_object_get(call->args, "trust"));
	const json_t *ports = json_object_get(call->args, "ports");
	for (struct listener *listener = TAILQ_FIRST(&listeners), *next; listener != NULL;
	     listener = next) {
		next = TAILQ_NEXT(listener, entry);
		if (is_wanted(ports, listener->port))
			continue;
		TAILQ_REMOVE(&listeners, listener, entry);
		watch_close(&listener->socket);
		free(listener);
	}
	json_t *taken = json_array();
	for (size_t i = 0; i < json_array_size(ports); i++) {
		int port = (int)json_integer_value(json_array_get(ports, i));
		if (!is_open(port) && listen_on(port, err) == NULL)
			json_array_append_new(taken, json_integer(port));
	}
	watch_listeners(NULL);
	call_succeed(call, json_pack("{s:o}", "taken", taken));
	return 0;
}

int listeners_accept(struct call *call, struct error *err)
{
	static const struct call_handler handler = {.release = release_acceptor};
	struct acceptor *acceptor = mem_alloc(sizeof *acceptor);
	acceptor->call = call;
	TAILQ_INSERT_TAIL(&acceptors, acceptor, entry);
	watch_listeners(NULL);
	call_continue(call, &handler, acceptor);
	return 0;
}
