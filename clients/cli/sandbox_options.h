/* The options that define a sandbox, for each command that may create one. */
#pragma once

#include "clients/cli/command.h"

/* clang-format off */
#define SANDBOX_OPTIONS \
	{"template", 0, "NAME", "make it from this template"}, \
	SETTING_OPTIONS
/* Those that a template takes too. */
#define SETTING_OPTIONS \
	{"limit", 0, "NAME=NUMBER", "memory_mb, cpus, pids or disk_mb; repeatable"}, \
	{"allow", 0, "HOST[:PORT]", "let it reach this host; repeatable"}, \
	{"mount", 0, "DIR[:TARGET][:ro]", "share a directory of the server's machine; repeatable"}, \
	{"tools", 0, "auto", "share the toolchains on the server's PATH, read-only"}
/* clang-format on */

/* Adds what those options say to the body of a create. */
void sandbox_options_read(const struct arguments *arguments, const struct endpoint *endpoint,
			  json_t *body);
