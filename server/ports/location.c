#include "server/ports/location.h"

#include "base/url.h"

#include <ctype.h>
#include <string.h>

static bool climbs(const char *reference)
{
	auto_buf struct buf path = {0};
	buf_append_u8(&path, '/');
	if (url_decode(&path, reference, strcspn(reference, "?#"), false) < 0)
		return true;
	buf_append_u8(&path, '/');
	return strstr(buf_text(&path), "/../") != NULL;
}

/* Clients differ in what they make of these. */
static bool is_ambiguous(const char *location)
{
	for (const char *at = location; *at != '\0' && *at != '?'; at++)
		if (*at == '\\' || iscntrl((unsigned char)*at))
			return true;
	return false;
}

static bool is_inside(const char *authority, const char *port)
{
	static const char *const hosts[] = {"localhost", "127.0.0.1", "[::1]", "0.0.0.0"};
	for (size_t i = 0; i < COUNT(hosts); i++) {
		auto_free char *inside = mem_printf("%s:%s", hosts[i], port);
		if (strcasecmp(authority, inside) == 0)
			return true;
	}
	return false;
}

static long port_of(const char *authority)
{
	const char *colon = strrchr(authority, ':');
	return colon == NULL || strchr(colon, ']') != NULL ? 0 : strtol(colon + 1, NULL, 10);
}

/* A host has many spellings, so one on our port is taken to be us. */
static bool may_be_us(const char *authority, const char *own_host)
{
	if (port_of(own_host) != 0)
		return port_of(authority) == port_of(own_host);
	return strchr(authority, '%') != NULL || strcasestr(authority, own_host) != NULL;
}

char *location_confine(const char *location, const char *prefix, const char *port,
		       const char *own_host, struct error *err)
{
	size_t scheme = strcspn(location, ":/?#");
	const char *rest = location[scheme] == ':' ? location + scheme + 1 : location;
	bool has_authority = strncmp(rest, "//", 2) == 0;
	const char *path = has_authority ? rest + 2 + strcspn(rest + 2, "/?#") : rest;
	auto_free char *authority =
		has_authority ? mem_printf("%.*s", (int)(path - rest - 2), rest + 2) : NULL;
	bool is_local = has_authority ? is_inside(authority, port) : rest == location;

	if (!is_ambiguous(location) && is_local && !climbs(path))
		return has_authority || path[0] == '/'
			       ? mem_printf("%s/%s", prefix, path + (path[0] == '/'))
			       : mem_strdup(path);
	if (!is_ambiguous(location) && !is_local && has_authority && authority[0] != '\0' &&
	    !may_be_us(authority, own_host))
		return mem_strdup(location);
	fail(err, E_UNAVAILABLE,
	     "port %s redirects to a place outside its route; reach it with `sandbar forward`",
	     port);
	return NULL;
}
