#include "clients/cli/ssh/address.h"

#include "base/url.h"

#include <ctype.h>
#include <string.h>

/* ssh puts the user and the host into ProxyCommand and Match exec lines without quoting. */
static bool is_word(const char *text, const char *punctuation)
{
	if (text[0] == '\0' || text[0] == '-')
		return false;
	for (; *text != '\0'; text++) {
		unsigned char byte = (unsigned char)*text;
		if (byte < 0x80 && !isalnum(byte) && strchr(punctuation, byte) == NULL)
			return false;
	}
	return true;
}

/* A broken escape gives an empty text, which no part may be. */
static char *decode(const char *start, const char *end)
{
	auto_buf struct buf text = {0};
	bool is_valid = url_decode(&text, start, (size_t)(end - start), false) == 0;
	return mem_strdup(is_valid ? buf_text(&text) : "");
}

static bool is_port(const char *text)
{
	long number = strtol(text, NULL, 10);
	return text[strspn(text, "0123456789")] == '\0' && number >= 1 && number <= UINT16_MAX;
}

static bool parse_host(struct ssh_address *address, const char *text)
{
	bool bracketed = text[0] == '[';
	const char *host = text + bracketed;
	const char *end = host + strcspn(host, bracketed ? "]" : ":");
	if (bracketed && *end != ']')
		return false;
	address->host = decode(host, end);
	const char *rest = end + bracketed;
	if (rest[0] == ':')
		address->port = mem_strdup(rest + 1);
	return is_word(address->host, bracketed ? ":.%" : "._-+") &&
	       (address->port != NULL ? is_port(address->port) : rest[0] == '\0');
}

int ssh_address_parse(struct ssh_address *address, const char *url, struct error *err)
{
	*address = (struct ssh_address){0};
	const char *start = url + strlen("ssh://");
	const char *path = start + strcspn(start, "/");
	auto_free char *authority = mem_printf("%.*s", (int)(path - start), start);
	const char *at = strrchr(authority, '@');
	if (at != NULL)
		address->user = decode(authority, at);
	if ((at != NULL && !is_word(address->user, "._-+@")) ||
	    !parse_host(address, at == NULL ? authority : at + 1))
		return fail(err, E_INVALID,
			    "SANDBAR_URL must look like ssh://[USER@]HOST[:PORT]; all else about "
			    "the connection goes in ~/.ssh/config");
	if (path[0] == '\0' || path[1] == '\0')
		return 0;
	address->program = decode(path + (strncmp(path, "/~/", 3) == 0), path + strlen(path));
	if (!is_word(address->program, "/._-+@~ ,="))
		return fail(err, E_INVALID,
			    "the path in SANDBAR_URL names the sandbar program on the box, and may "
			    "hold only letters, digits, spaces and /._-+@~,=");
	return 0;
}

void ssh_address_free(struct ssh_address *address)
{
	free(address->host);
	free(address->user);
	free(address->port);
	free(address->program);
}
