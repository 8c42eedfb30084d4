#include "tests/support/proxy_port.h"

#include "base/fd.h"
#include "base/net/tcp_connect.h"
#include "tests/support/e2e.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>

static struct {
	int listener;
	const char *target_port;
	bool (*admit)(int client);
	void (*serve)(const struct proxied *proxied);
	atomic_int connections;
} proxy;

static void start_thread(void *(*run)(void *context), void *context)
{
	pthread_t thread;
	require(pthread_create(&thread, NULL, run, context) == 0);
	pthread_detach(thread);
}

static void *connect_and_serve(void *context)
{
	auto_free struct proxied *proxied = context;
	struct error err;
	proxied->upstream = tcp_connect("127.0.0.1", proxy.target_port, PATIENCE_MS, &err);
	if (proxied->upstream >= 0 && fcntl(proxied->upstream, F_SETFL, 0) == 0)
		proxy.serve(proxied);
	fd_close(&proxied->upstream);
	fd_close(&proxied->client);
	return NULL;
}

static void *accept_connections(void *unused)
{
	for (int client; (client = accept4(proxy.listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
		int number = proxy.connections++;
		if (proxy.admit != NULL && !proxy.admit(client))
			continue;
		struct proxied *proxied = mem_alloc(sizeof *proxied);
		*proxied = (struct proxied){.number = number, .client = client};
		start_thread(connect_and_serve, proxied);
	}
	return NULL;
}

int proxy_port_open(int target_port, bool (*admit)(int client),
		    void (*serve)(const struct proxied *proxied))
{
	struct sockaddr_in address = {.sin_family = AF_INET,
				      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
	socklen_t size = sizeof address;
	proxy.target_port = text("%d", target_port);
	proxy.admit = admit;
	proxy.serve = serve;
	proxy.listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	require(bind(proxy.listener, (struct sockaddr *)&address, size) == 0 &&
		listen(proxy.listener, 16) == 0 &&
		getsockname(proxy.listener, (struct sockaddr *)&address, &size) == 0);
	start_thread(accept_connections, NULL);
	return ntohs(address.sin_port);
}

int proxy_port_connections(void)
{
	return proxy.connections;
}
