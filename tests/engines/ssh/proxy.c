#include "base/fd.h"
#include "base/net/tcp_connect.h"
#include "tests/engines/ssh/host.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define TICK_MS 10

static int listener;
static atomic_int mode;
static atomic_int connections;
/* Each applies to the connections with lower numbers. */
static atomic_int cut_below, mute_to_host_below, mute_from_host_below;

struct connection {
	int number;
	int client;
	const char *port;
};

static bool pass(int from, int to)
{
	char data[16384];
	ssize_t got = read(from, data, sizeof data);
	return got > 0 && send(to, data, (size_t)got, MSG_NOSIGNAL) == got;
}

static void *serve(void *context)
{
	auto_free struct connection *connection = context;
	struct error err;
	int number = connection->number;
	auto_fd int client = connection->client;
	auto_fd int host = tcp_connect("127.0.0.1", connection->port, PATIENCE_MS, &err);
	for (bool is_open = host >= 0 && fcntl(host, F_SETFL, 0) == 0;
	     is_open && number >= cut_below;) {
		struct pollfd ends[] = {{number < mute_to_host_below ? -1 : client, POLLIN, 0},
					{number < mute_from_host_below ? -1 : host, POLLIN, 0}};
		poll(ends, COUNT(ends), TICK_MS);
		is_open = (ends[0].revents == 0 || pass(client, host)) &&
			  (ends[1].revents == 0 || pass(host, client));
	}
	return NULL;
}

static void start_thread(void *(*run)(void *context), void *context)
{
	pthread_t thread;
	require(pthread_create(&thread, NULL, run, context) == 0);
	pthread_detach(thread);
}

static void *accept_connections(void *port)
{
	for (int client; (client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		int now = mode;
		int number = connections++;
		if (now == PROXY_GARBLE)
			dprintf(client, "SSH-2.0-proxy\r\n");
		if (now == PROXY_REFUSE || now == PROXY_GARBLE)
			close(client);
		if (now != PROXY_PASS)
			continue;
		struct connection *connection = mem_alloc(sizeof *connection);
		*connection = (struct connection){number, client, port};
		start_thread(serve, connection);
	}
	return NULL;
}

int proxy_start(int target_port)
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(listener, (struct sockaddr *)&address, size) == 0 &&
		listen(listener, 16) == 0 &&
		getsockname(listener, (struct sockaddr *)&address, &size) == 0);
	start_thread(accept_connections, (void *)text("%d", target_port));
	return ntohs(address.sin_port);
}

void proxy_set_mode(enum proxy_mode new_mode)
{
	mode = new_mode;
}

void proxy_cut(void)
{
	cut_below = connections;
}

void proxy_mute(bool to_host, bool from_host)
{
	if (to_host)
		mute_to_host_below = connections;
	if (from_host)
		mute_from_host_below = connections;
}

int proxy_connections(void)
{
	return connections;
}
