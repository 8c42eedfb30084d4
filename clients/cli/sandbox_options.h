/* The options that define a sandbox, for each command that may create one. */
#pragma once

#include "clients/cli/command.h"

/* clang-format off */
#define SANDBOX_OPTIONS \
	{"template", 0, "TEMPLATE", "make it from this template"}, \
	{"from-snapshot", 0, "SNAPSHOT", "make it from this snapshot"}, \
	SETTING_OPTIONS
/* Those that a template takes too. */
#define SETTING_OPTIONS \
	{"limit", 0, "NAME=NUMBER", "memory_mb, cpus, pids or disk_mb; repeatable"}, \
	{"allow", 0, "HOST[:PORT]", "let it reach this host; repeatable"}, \
	{"secret", 0, "SECRET", "let it use this secret with the hosts that it may reach; repeatable"}, \
	{"mount", 0, "DIR[:TARGET][:ro]", "share a directory of the server's machine; repeatable"}, \
	{"tools", 0, "auto", "share the toolchains on the server's PATH, read-only"}, \
	LIFETIME_OPTIONS
/* Those that can be changed later. */
#define LIFETIME_OPTIONS \
	{"ttl", 0, "DURATION", "end it and remove its files after this long, or never"}, \
	{"idle-suspend", 0, "DURATION", "suspend it after this long with no process, or never"}
/* clang-format on */

/* Adds what those options say to the body of a create. */
void sandbox_options_read(const struct arguments *arguments, const struct endpoint *endpoint,
			  json_t *body);
/* If the option is given, sets `member` to its duration in whole seconds, or to 0 for "never". */
void sandbox_options_read_seconds(const struct arguments *arguments, const char *option,
				  json_t *body, const char *member);
