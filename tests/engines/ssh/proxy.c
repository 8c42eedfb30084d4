#include "tests/engines/ssh/host.h"
#include "tests/support/proxy_port.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#define TICK_MS 10

static atomic_int mode;
/* Each applies to the connections with lower numbers. */
static atomic_int cut_below, mute_to_host_below, mute_from_host_below;

static bool pass(int from, int to)
{
	char data[16384];
	ssize_t got = read(from, data, sizeof data);
	return got > 0 && send(to, data, (size_t)got, MSG_NOSIGNAL) == got;
}

static void serve(const struct proxied *proxied)
{
	int number = proxied->number, client = proxied->client, host = proxied->upstream;
	for (bool is_open = true; is_open && number >= cut_below;) {
		struct pollfd ends[] = {{number < mute_to_host_below ? -1 : client, POLLIN, 0},
					{number < mute_from_host_below ? -1 : host, POLLIN, 0}};
		poll(ends, COUNT(ends), TICK_MS);
		is_open = (ends[0].revents == 0 || pass(client, host)) &&
			  (ends[1].revents == 0 || pass(host, client));
	}
}

static bool admit(int client)
{
	int now = mode;
	if (now == PROXY_GARBLE)
		dprintf(client, "SSH-2.0-proxy\r\n");
	if (now == PROXY_REFUSE || now == PROXY_GARBLE)
		close(client);
	return now == PROXY_PASS;
}

int proxy_start(int target_port)
{
	return proxy_port_open(target_port, admit, serve);
}

void proxy_set_mode(enum proxy_mode new_mode)
{
	mode = new_mode;
}

void proxy_cut(void)
{
	cut_below = proxy_port_connections();
}

void proxy_mute(bool to_host, bool from_host)
{
	if (to_host)
		mute_to_host_below = proxy_port_connections();
	if (from_host)
		mute_from_host_below = proxy_port_connections();
}

int proxy_connections(void)
{
	return proxy_port_connections();
}
