#include "server/access/access.h"
#include "server/flags.h"
#include "server/http/certificate.h"

#include <arpa/inet.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static bool is_listed(const struct text_list *list, const char *text)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcasecmp(list->items[i], text) == 0)
			return true;
	return false;
}

static bool is_our_name(const char *name)
{
	char own[HOST_NAME_MAX + 1] = "";
	return strcasecmp(name, "localhost") == 0 || is_listed(&flags.allowed_hosts, name) ||
	       certificate_covers(name) ||
	       (gethostname(own, sizeof own - 1) == 0 && strcasecmp(name, own) == 0);
}

/* A page can make a name of its own resolve to us. It cannot do that with an address. */
static bool is_allowed_host(const char *host)
{
	bool bracketed = host[0] == '[';
	auto_free char *name = mem_strdup(host + bracketed);
	name[strcspn(name, bracketed ? "]" : ":")] = '\0';
	struct in6_addr address;
	return inet_pton(bracketed ? AF_INET6 : AF_INET, name, &address) == 1 ||
	       is_our_name(name) || is_listed(&flags.allowed_hosts, host);
}

/* In clear text either scheme will do, as a proxy in front may have added TLS. */
static bool is_same_origin(const char *origin, const char *host, bool is_tls)
{
	if (is_tls && strncasecmp(origin, "https://", 8) != 0)
		return false;
	const char *authority = strstr(origin, "://");
	return host != NULL && authority != NULL && strcasecmp(authority + 3, host) == 0;
}

int origin_check(const struct http_request *request, struct error *err)
{
	if (http_is_local(request))
		return 0;
	const char *host = http_header(request, "host");
	const char *origin = http_header(request, "origin");
	if (host != NULL && !is_allowed_host(host))
		return fail(err, E_FORBIDDEN,
			    "the Host \"%.200s\" is not this server's; start it with --allow-host "
			    "to accept that name",
			    host);
	if (origin != NULL && !is_same_origin(origin, host, http_is_tls(request)) &&
	    !is_listed(&flags.allowed_origins, origin))
		return fail(err, E_FORBIDDEN,
			    "the Origin \"%.200s\" is not allowed; start the server with "
			    "--allow-origin to accept it",
			    origin);
	return 0;
}
