#include "clients/cli/project/git_config.h"

#include "clients/cli/project/names.h"

#include <fnmatch.h>

static const struct allowed_key {
	const char *pattern;
	bool may_be_url;
} allowed_keys[] = {
	{"user.name", false},
	{"user.email", false},
	{"init.defaultbranch", false},
	{"pull.rebase", false},
	{"core.autocrlf", false},
	{"core.eol", false},
	{"core.filemode", false},
	{"core.sparsecheckout", false},
	{"core.sparsecheckoutcone", false},
	{"index.sparse", false},
	{"remote.*.url", true},
	{"remote.*.fetch", false},
	{"remote.*.promisor", false},
	{"remote.*.partialclonefilter", false},
	{"branch.*.remote", true},
	{"branch.*.merge", false},
	{"submodule.*.url", true},
	{"submodule.*.active", false},
	{"submodule.active", false},
};

/* A colon means that the middle of the key is a URL, and no name. */
static const struct allowed_key *find_key(const char *key)
{
	for (size_t i = 0; i < COUNT(allowed_keys) && strchr(key, ':') == NULL; i++)
		if (fnmatch(allowed_keys[i].pattern, key, 0) == 0)
			return &allowed_keys[i];
	return NULL;
}

/* Without its password and query, and without its user unless that is an SSH login. NULL for the
 * address of a remote helper, which may be anything. */
static char *clean_url(const char *url)
{
	size_t word = strcspn(url, ":/@[");
	if (strncmp(url + word, "::", 2) == 0)
		return NULL;
	bool has_scheme = strncmp(url + word, "://", 3) == 0;
	if (!has_scheme && strchr(url, ':') == NULL)
		return mem_strdup(url);
	const char *start = has_scheme ? url + word + 3 : url;
	/* The last, since a password may hold any character. */
	const char *at = strrchr(start, '@');
	if (at != NULL && memchr(start, '?', (size_t)(at - start)) != NULL)
		return NULL;
	const char *host = at == NULL ? start : at + 1;
	bool is_ssh =
		!has_scheme || strncmp(url, "ssh:", 4) == 0 || strncmp(url, "git+ssh:", 8) == 0;
	int user = at != NULL && is_ssh ? (int)strcspn(start, ":@") : 0;
	return mem_printf("%.*s%.*s%s%.*s", (int)(start - url), url, user, start,
			  user > 0 ? "@" : "", (int)strcspn(host, "?#"), host);
}

void git_config_filter(const struct buf *settings, struct buf *pairs)
{
	names_foreach (settings, setting) {
		size_t length = strcspn(setting, "\n");
		auto_free char *key = mem_printf("%.*s", (int)length, setting);
		const char *given = setting[length] == '\0' ? "true" : setting + length + 1;
		const struct allowed_key *allowed = find_key(key);
		if (allowed == NULL)
			continue;
		auto_free char *value = allowed->may_be_url ? clean_url(given) : mem_strdup(given);
		if (value != NULL) {
			names_add(pairs, key);
			names_add(pairs, value);
		}
	}
}
