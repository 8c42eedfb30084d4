#include "tests/e2e/mcp/proxy.h"

#include "base/fd.h"
#include "base/net/tcp_connect.h"
#include "tests/support/e2e.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define WAITED "Sandbar-Waited-Ms: "

static int listener;
static atomic_long longest_waited_ms;
static atomic_int connections;
static atomic_int mute_below;
static atomic_bool cuts_replies;
static atomic_long cut_interval, bytes_until_cut, cuts_left;

struct connection {
	int number;
	int client;
	const char *server_port;
};

static bool pass(int from, int to, const struct connection *connection)
{
	char data[16384] = {0};
	ssize_t got = read(from, data, sizeof data - 1);
	const char *waited = strstr(data, WAITED);
	long waited_ms = waited == NULL ? 0 : strtol(waited + strlen(WAITED), NULL, 10);
	if (waited_ms > longest_waited_ms)
		longest_waited_ms = waited_ms;
	if (got > 0 && cuts_left > 0 && cuts_replies == (to == connection->client)) {
		long allowed = atomic_fetch_sub(&bytes_until_cut, got);
		if (allowed < got) {
			bytes_until_cut = cut_interval;
			cuts_left--;
			send(to, data, allowed > 0 ? (size_t)allowed : 0, MSG_NOSIGNAL);
			return false;
		}
	}
	bool is_lost = to == connection->client && connection->number < mute_below;
	return got > 0 && (is_lost || send(to, data, (size_t)got, MSG_NOSIGNAL) == got);
}

static void *serve(void *context)
{
	auto_free struct connection *connection = context;
	struct error err;
	auto_fd int client = connection->client;
	auto_fd int upstream = tcp_connect("127.0.0.1", connection->server_port, PATIENCE_MS, &err);
	bool is_open = upstream >= 0 && fcntl(upstream, F_SETFL, 0) == 0;
	struct pollfd ends[] = {{.fd = client, .events = POLLIN},
				{.fd = upstream, .events = POLLIN}};
	while (is_open && poll(ends, COUNT(ends), -1) > 0)
		is_open = ends[0].revents != 0 ? pass(client, upstream, connection)
					       : pass(upstream, client, connection);
	return NULL;
}

static void start_thread(void *(*run)(void *context), void *context)
{
	pthread_t thread;
	require(pthread_create(&thread, NULL, run, context) == 0);
	pthread_detach(thread);
}

static void *accept_connections(void *server_port)
{
	for (int client; (client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		struct connection *connection = mem_alloc(sizeof *connection);
		*connection = (struct connection){connections++, client, server_port};
		start_thread(serve, connection);
	}
	return NULL;
}

int proxy_start(void)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(listener, (struct sockaddr *)&address, size) == 0 &&
		listen(listener, 16) == 0 &&
		getsockname(listener, (struct sockaddr *)&address, &size) == 0);
	start_thread(accept_connections, (void *)text("%d", server.port));
	return ntohs(address.sin_port);
}

void proxy_mute(void)
{
	mute_below = INT_MAX;
}

void proxy_recover(void)
{
	mute_below = connections;
}

void proxy_cut(bool replies, long bytes, long times)
{
	cuts_replies = replies;
	cut_interval = bytes_until_cut = bytes;
	cuts_left = times;
}

long proxy_cuts_left(void)
{
	return cuts_left;
}

long proxy_longest_waited_ms(void)
{
	return longest_waited_ms;
}
