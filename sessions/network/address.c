#include "sessions/network/address.h"

#include "base/memory.h"

#include <arpa/inet.h>
#include <string.h>

#define V4_OFFSET 12
#define V4(prefix, bits, class)                                                                    \
	{                                                                                          \
		"::ffff:" prefix, 96 + (bits), class                                               \
	}

/* The first that matches counts. */
static const struct {
	const char *prefix;
	unsigned bits;
	const char *class;
} ranges[] = {
	V4("127.0.0.0", 8, "loopback"),
	V4("0.0.0.0", 8, "loopback"),
	V4("10.0.0.0", 8, "private"),
	V4("100.64.0.0", 10, "private"),
	V4("172.16.0.0", 12, "private"),
	V4("192.168.0.0", 16, "private"),
	V4("169.254.0.0", 16, "link-local"),
	V4("168.63.129.16", 32, "link-local"), /* Azure's host agent */
	V4("192.0.0.0", 24, "reserved"),
	V4("192.0.2.0", 24, "reserved"),
	V4("192.88.99.0", 24, "reserved"),
	V4("198.18.0.0", 15, "reserved"),
	V4("198.51.100.0", 24, "reserved"),
	V4("203.0.113.0", 24, "reserved"),
	V4("224.0.0.0", 3, "reserved"),
	V4("0.0.0.0", 0, NULL),
	{"::", 127, "loopback"},
	{"fc00::", 7, "private"},
	{"fec0::", 10, "private"},
	{"fe80::", 10, "link-local"},
	{"2001::", 23, "reserved"},
	{"2001:db8::", 32, "reserved"},
	{"2002::", 16, "reserved"},
	{"3fff::", 20, "reserved"},
	{"2000::", 3, NULL},
};

static struct in6_addr map_v4(const void *bytes)
{
	struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
	memcpy(address.s6_addr + V4_OFFSET, bytes, sizeof(struct in_addr));
	return address;
}

bool address_parse(const char *text, struct in6_addr *address)
{
	struct in_addr v4;
	if (inet_pton(AF_INET, text, &v4) != 1)
		return inet_pton(AF_INET6, text, address) == 1;
	*address = map_v4(&v4);
	return true;
}

struct in6_addr address_of_socket(const struct sockaddr *socket)
{
	return socket->sa_family == AF_INET6
		       ? ((const struct sockaddr_in6 *)socket)->sin6_addr
		       : map_v4(&((const struct sockaddr_in *)socket)->sin_addr);
}

const char *address_format(const struct in6_addr *address, char text[INET6_ADDRSTRLEN])
{
	return IN6_IS_ADDR_V4MAPPED(address)
		       ? inet_ntop(AF_INET, address->s6_addr + V4_OFFSET, text, INET6_ADDRSTRLEN)
		       : inet_ntop(AF_INET6, address, text, INET6_ADDRSTRLEN);
}

static bool is_within(const struct in6_addr *address, const char *prefix, unsigned bits)
{
	struct in6_addr base;
	address_parse(prefix, &base);
	unsigned whole = bits / 8;
	return memcmp(address, &base, whole) == 0 &&
	       (bits % 8 == 0 ||
		(address->s6_addr[whole] ^ base.s6_addr[whole]) >> (8 - bits % 8) == 0);
}

const char *address_class(const struct in6_addr *address)
{
	/* A NAT64 gateway passes these on to the IPv4 address that they end with. */
	struct in6_addr reached = is_within(address, "64:ff9b::", 96)
					  ? map_v4(address->s6_addr + V4_OFFSET)
					  : *address;
	for (size_t i = 0; i < COUNT(ranges); i++)
		if (is_within(&reached, ranges[i].prefix, ranges[i].bits))
			return ranges[i].class;
	return "reserved";
}
