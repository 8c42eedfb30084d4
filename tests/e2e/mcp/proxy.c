#include "tests/e2e/mcp/proxy.h"

#include "tests/support/e2e.h"
#include "tests/support/proxy_port.h"

#include <limits.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#define WAITED "Sandbar-Waited-Ms: "

static atomic_long longest_waited_ms;
static atomic_int mute_below;
static atomic_bool cuts_replies;
static atomic_long cut_interval, bytes_until_cut, cuts_left;

static bool pass(int from, int to, const struct proxied *proxied)
{
	char data[16384] = {0};
	ssize_t got = read(from, data, sizeof data - 1);
	const char *waited = strstr(data, WAITED);
	long waited_ms = waited == NULL ? 0 : strtol(waited + strlen(WAITED), NULL, 10);
	if (waited_ms > longest_waited_ms)
		longest_waited_ms = waited_ms;
	if (got > 0 && cuts_left > 0 && cuts_replies == (to == proxied->client)) {
		long allowed = atomic_fetch_sub(&bytes_until_cut, got);
		if (allowed < got) {
			bytes_until_cut = cut_interval;
			cuts_left--;
			send(to, data, allowed > 0 ? (size_t)allowed : 0, MSG_NOSIGNAL);
			return false;
		}
	}
	bool is_lost = to == proxied->client && proxied->number < mute_below;
	return got > 0 && (is_lost || send(to, data, (size_t)got, MSG_NOSIGNAL) == got);
}

static void serve(const struct proxied *proxied)
{
	struct pollfd ends[] = {{.fd = proxied->client, .events = POLLIN},
				{.fd = proxied->upstream, .events = POLLIN}};
	for (bool is_open = true; is_open && poll(ends, COUNT(ends), -1) > 0;)
		is_open = ends[0].revents != 0 ? pass(proxied->client, proxied->upstream, proxied)
					       : pass(proxied->upstream, proxied->client, proxied);
}

int proxy_start(void)
{
	return proxy_port_open(server.port, NULL, serve);
}

void proxy_mute(void)
{
	mute_below = INT_MAX;
}

void proxy_recover(void)
{
	mute_below = proxy_port_connections();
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
