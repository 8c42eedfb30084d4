#include "clients/cli/sandbox_options.h"

#include <string.h>
#include <unistd.h>

/* Symlinks stay as they are, for the server to judge. */
static char *from_here(const struct arguments *arguments, const char *relative)
{
	auto_free char *here = getcwd(NULL, 0);
	if (here == NULL || access(relative, F_OK) < 0)
		usage_error(arguments, "--mount: there is no directory \"%s\"", relative);
	if (strncmp(relative, "./", 2) == 0)
		relative += 2;
	if (relative[0] == '\0' || strcmp(relative, ".") == 0)
		return mem_strdup(here);
	return mem_printf("%s/%s", here, relative);
}

static json_t *read_mount(const struct arguments *arguments, const struct endpoint *endpoint,
			  const char *text)
{
	auto_free char *source = mem_strdup(text);
	char *mode = strrchr(source, ':');
	bool read_only = mode != NULL && strcmp(mode, ":ro") == 0;
	if (read_only || (mode != NULL && strcmp(mode, ":rw") == 0))
		*mode = '\0';
	char *target = strstr(source, ":/");
	if (target != NULL)
		*target++ = '\0';
	if (source[0] != '/' && endpoint->url != NULL)
		usage_error(arguments,
			    "--mount names a directory on the server, so give its whole path");
	if (source[0] == '\0')
		usage_error(arguments, "--mount needs a directory");
	auto_free char *resolved =
		source[0] == '/' ? mem_strdup(source) : from_here(arguments, source);
	return json_pack("{s:o, s:o*, s:b}", "source", argument_string(arguments, resolved),
			 "target", target != NULL ? argument_string(arguments, target) : NULL,
			 "read_only", read_only);
}

void sandbox_options_read_seconds(const struct arguments *arguments, const char *option,
				  json_t *body, const char *member)
{
	const char *text = option_text(arguments, option);
	if (text == NULL)
		return;
	bool is_never = strcmp(text, "never") == 0 || strcmp(text, "0") == 0;
	int64_t seconds = is_never ? 0 : (option_duration(arguments, option) + 999) / 1000;
	json_object_set_new(body, member, json_integer(seconds));
}

void sandbox_options_read(const struct arguments *arguments, const struct endpoint *endpoint,
			  json_t *body)
{
	auto_json json_t *allow = option_list(arguments, "allow");
	auto_json json_t *secrets = option_list(arguments, "secret");
	if (json_array_size(allow) + json_array_size(secrets) > 0)
		json_object_set_new(body, "egress",
				    json_pack("{s:O, s:O*}", "allow", allow, "secrets",
					      json_array_size(secrets) > 0 ? secrets : NULL));
	auto_json json_t *mounts = option_list(arguments, "mount");
	size_t index;
	json_t *each;
	json_array_foreach (mounts, index, each)
		json_array_set_new(mounts, index,
				   read_mount(arguments, endpoint, json_string_value(each)));
	if (json_array_size(mounts) > 0)
		json_object_set(body, "mounts", mounts);
	if (option_given(arguments, "template"))
		json_object_set_new(body, "template",
				    argument_string(arguments, option_text(arguments, "template")));
	const char *snapshot = option_text(arguments, "from-snapshot");
	if (snapshot != NULL)
		json_object_set_new(body, "from_snapshot",
				    json_string(argument_id(arguments, snapshot)));
	sandbox_options_read_seconds(arguments, "ttl", body, "ttl_s");
	sandbox_options_read_seconds(arguments, "idle-suspend", body, "idle_suspend_s");
	if (option_given(arguments, "limit"))
		json_object_set_new(body, "limits", option_values(arguments, "limit"));
	if (option_given(arguments, "tools"))
		json_object_set_new(body, "tools",
				    argument_string(arguments, option_text(arguments, "tools")));
}
