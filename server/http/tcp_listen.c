#include "base/fd.h"
#include "server/http/server.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <string.h>

static bool is_port(const char *text)
{
	size_t digits = strspn(text, "0123456789");
	return digits > 0 && text[digits] == '\0' && strtoul(text, NULL, 10) <= UINT16_MAX;
}

static struct addrinfo *resolve(const char *address, struct error *err)
{
	const char *colon = strrchr(address, ':');
	if (colon == NULL || colon == address || !is_port(colon + 1)) {
		fail(err, E_INVALID,
		     "cannot listen on \"%s\": --listen takes HOST:PORT or [IPV6]:PORT", address);
		return NULL;
	}
	int brackets = address[0] == '[' && colon[-1] == ']';
	auto_free char *host =
		mem_printf("%.*s", (int)(colon - address) - 2 * brackets, address + brackets);
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	struct addrinfo *found = NULL;
	int result = getaddrinfo(host, colon + 1, &hints, &found);
	if (result != 0)
		fail(err, E_INVALID, "cannot listen on %s: %s", address, gai_strerror(result));
	return found;
}

static int listen_at(const struct addrinfo *place)
{
	int on = 1;
	auto_fd int fd = fd_socket(place->ai_family);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
	    bind(fd, place->ai_addr, place->ai_addrlen) < 0 || listen(fd, SOMAXCONN) < 0)
		return -1;
	return fd_take(&fd);
}

static int describe(int fd, struct tcp_listener *listener)
{
	union {
		struct sockaddr any;
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} bound = {.v6 = {0}};
	socklen_t size = sizeof bound;
	char host[INET6_ADDRSTRLEN];
	char port[sizeof "65535"];
	if (getsockname(fd, &bound.any, &size) < 0 ||
	    getnameinfo(&bound.any, size, host, sizeof host, port, sizeof port,
			NI_NUMERICHOST | NI_NUMERICSERV) != 0)
		return -1;
	bool v6 = bound.any.sa_family == AF_INET6;
	snprintf(listener->address, sizeof listener->address, v6 ? "[%s]:%s" : "%s:%s", host, port);
	listener->loopback = v6 ? IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr)
				: ntohl(bound.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
	return 0;
}

int tcp_listen(const char *address, struct tcp_listener *listener, struct error *err)
{
	struct addrinfo *places = resolve(address, err);
	if (places == NULL)
		return -1;
	auto_fd int fd = -1;
	for (const struct addrinfo *place = places; place != NULL; place = place->ai_next) {
		fd = listen_at(place);
		/* A taken port is not a reason to try the name's other address. */
		if (fd >= 0 || errno == EADDRINUSE)
			break;
	}
	int result = 0;
	if (fd < 0 || describe(fd, listener) < 0)
		result = fail_errno(err, "cannot listen on %s", address);
	else
		listener->fd = fd_take(&fd);
	freeaddrinfo(places);
	return result;
}
