#include "server/egress/dial.h"

#include "base/net/tcp_connect.h"
#include "server/egress/upstream.h"
#include "sessions/network/address.h"

#include <ifaddrs.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#define CONNECT_TIMEOUT_MS 10000
#define ADDRESSES_TRIED_MAX 4

static int own_port;

void dial_set_own_port(int port)
{
	own_port = port;
}

/* True also if that cannot be found out. */
static bool is_this_machine(const struct in6_addr *address)
{
	struct ifaddrs *all;
	if (getifaddrs(&all) < 0)
		return true;
	bool found = false;
	for (const struct ifaddrs *each = all; each != NULL && !found; each = each->ifa_next) {
		if (each->ifa_addr == NULL ||
		    (each->ifa_addr->sa_family != AF_INET && each->ifa_addr->sa_family != AF_INET6))
			continue;
		struct in6_addr own = address_of_socket(each->ifa_addr);
		found = IN6_ARE_ADDR_EQUAL(&own, address);
	}
	freeifaddrs(all);
	return found;
}

static int check_address(struct dial *dial, const struct addrinfo *found, struct error *err)
{
	int port = dial->target.port;
	dial->address = address_of_socket(found->ai_addr);
	const char *class = address_class(&dial->address);
	if (class == NULL && is_this_machine(&dial->address))
		class = "the server's own";
	dial->needs_naming = class != NULL;
	if (class == NULL)
		return 0;
	struct target reached = {.port = port};
	char text[TARGET_TEXT_SIZE];
	address_format(&dial->address, reached.host);
	if (!policy_names_address(dial->policy, &dial->address, port))
		return fail(err, E_FORBIDDEN, "its address is %s, so a rule must name %s", class,
			    target_format(&reached, text));
	if (port == own_port && (strcmp(class, "loopback") == 0 || is_this_machine(&dial->address)))
		return fail(err, E_FORBIDDEN, "it is the Sandbar server, which no rule opens");
	return 0;
}

static int through_upstream(struct dial *dial, struct error *err)
{
	dial->upstream_forwards = dial->for_request;
	return upstream_connect(dial->for_request ? NULL : &dial->target, err);
}

static int connect_checked(struct dial *dial, const struct addrinfo *addresses, struct error *err)
{
	int tried = 0;
	for (const struct addrinfo *each = addresses; each != NULL && tried < ADDRESSES_TRIED_MAX;
	     each = each->ai_next) {
		/* A failure to connect says more than the refusal of another address. */
		if (check_address(dial, each, tried == 0 ? err : &(struct error){0}) < 0)
			continue;
		if (!dial->needs_naming && upstream_serves(&dial->target))
			return through_upstream(dial, err);
		int fd = tcp_connect_address(each, CONNECT_TIMEOUT_MS);
		if (fd >= 0)
			return fd;
		fail_errno(err, "cannot connect");
		err->code = E_UNAVAILABLE;
		tried++;
	}
	return -1;
}

static int resolve_and_connect(struct dial *dial, struct error *err)
{
	enum verdict verdict = policy_judge(dial->policy, &dial->target);
	char port[8];
	snprintf(port, sizeof port, "%hu", (unsigned short)dial->target.port);
	struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
	struct addrinfo *addresses;
	int problem = getaddrinfo(dial->target.host, port, &hints, &addresses);
	/* Behind a corporate proxy, often only the proxy can resolve outside names. */
	if (problem != 0 && verdict == VERDICT_NAMED && upstream_serves(&dial->target))
		return through_upstream(dial, err);
	if (problem != 0)
		return fail(
			err, E_UNAVAILABLE, "cannot resolve its name: %s%s", gai_strerror(problem),
			upstream_serves(&dial->target)
				? "; the upstream proxy is asked only for a host that a rule names"
				: "");
	int fd = connect_checked(dial, addresses, err);
	freeaddrinfo(addresses);
	return fd;
}

void dial_run(struct dial *dial)
{
	dial->fd = resolve_and_connect(dial, &dial->failure);
}

bool dial_is_allowed(const struct dial *dial, const json_t *policy)
{
	return policy_judge(policy, &dial->target) != VERDICT_REFUSED &&
	       (!dial->needs_naming ||
		policy_names_address(policy, &dial->address, dial->target.port));
}
