#include "backends/ssh/target.h"

#include "backends/options.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PORT_DEFAULT 22

static int64_t port_of(const json_t *definition)
{
	return json_get_int(json_object_get(definition, "options"), "port", PORT_DEFAULT);
}

static bool is_host(const char *host)
{
	size_t length = 0;
	while (isalnum((unsigned char)host[length]) ||
	       (length > 0 && host[length] != '\0' && strchr(".-_%", host[length]) != NULL) ||
	       host[length] == ':')
		length++;
	/* One colon is a port's, and more are an IPv6 address's. */
	const char *colon = strchr(host, ':');
	return length > 0 && length <= HOST_BYTES_MAX && host[length] == '\0' &&
	       (colon == NULL || colon != strrchr(host, ':'));
}

static int check_paths(const json_t *definition, struct error *err)
{
	static const char *const names[] = {"key_file", "known_hosts_file"};
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *path = option_or(definition, names[i], "/");
		if (path[0] != '/' || strlen(path) >= PATH_MAX)
			return fail(err, E_INVALID, "options.%s must be an absolute path",
				    names[i]);
	}
	const char *directory = option_or(definition, "directory", "/");
	if (directory[0] == '\0' || directory[0] == '~' || strlen(directory) >= PATH_MAX)
		return fail(err, E_INVALID,
			    "options.directory must be a path: absolute, or from the account's "
			    "home and without ~");
	return 0;
}

int target_check(const json_t *definition, struct error *err)
{
	static const struct backend_option known[] = {
		{"host", JSON_STRING, true},
		{"port", JSON_INTEGER, false},
		{"user", JSON_STRING, false},
		{"key_file", JSON_STRING, false},
		{"known_hosts_file", JSON_STRING, false},
		{"isolation", JSON_STRING, false},
		{"directory", JSON_STRING, false},
		{"cgroup_parent", JSON_STRING, false},
		{0},
	};
	if (options_check(definition, known, err) < 0)
		return -1;
	const char *isolation = option_or(definition, "isolation", "bubblewrap");
	size_t user_length = strlen(option_or(definition, "user", "-"));
	if (!is_host(option_or(definition, "host", "")))
		return fail(err, E_INVALID,
			    "options.host must be a name or an address alone; see options.user "
			    "and options.port");
	if (port_of(definition) < 1 || port_of(definition) > UINT16_MAX)
		return fail(err, E_INVALID, "options.port must be from 1 to 65535");
	if (user_length == 0 || user_length >= LOGIN_NAME_MAX)
		return fail(err, E_INVALID, "options.user must be an account's name");
	if (strcmp(isolation, "bubblewrap") != 0 && strcmp(isolation, "none") != 0)
		return fail(err, E_INVALID, "options.isolation must be bubblewrap or none");
	return check_paths(definition, err);
}

int target_read(struct target *target, const json_t *definition, struct error *err)
{
	const char *user = option_or(definition, "user", NULL);
	const char *known_hosts = option_or(definition, "known_hosts_file", NULL);
	const char *home = getenv("HOME");
	struct passwd entry;
	struct passwd *account = NULL;
	char strings[4 * KIB];
	if (user == NULL)
		getpwuid_r(geteuid(), &entry, strings, sizeof strings, &account);
	if (user == NULL && account == NULL)
		return fail(err, E_INVALID, "the server's account has no name; set options.user");
	if (known_hosts == NULL && home == NULL)
		return fail(err, E_INVALID, "the server has no HOME; set options.known_hosts_file");
	*target = (struct target){.host = option_or(definition, "host", ""),
				  .port = (int)port_of(definition),
				  .key_file = option_or(definition, "key_file", NULL),
				  .trusts_system_hosts = known_hosts == NULL};
	text_copy(target->user, sizeof target->user, user != NULL ? user : account->pw_name);
	snprintf(target->known_hosts_file, PATH_MAX, "%s%s",
		 known_hosts != NULL ? known_hosts : home,
		 known_hosts != NULL ? "" : "/.ssh/known_hosts");
	if (target->port == PORT_DEFAULT)
		text_copy(target->name, sizeof target->name, target->host);
	else
		snprintf(target->name, sizeof target->name, "[%s]:%d", target->host, target->port);
	for (char *letter = target->name; *letter != '\0'; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	return 0;
}
