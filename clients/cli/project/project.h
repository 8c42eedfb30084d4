/* Finding, creating and filling the sandbox that a command is about. */
#pragma once

#include "clients/cli/command.h"
#include "clients/cli/project/record.h"

#define COPY_OPTION                                                                                \
	{                                                                                          \
		"copy", 0, "DIR", "copy a project to /workspace, with its git history"             \
	}
#define SANDBOX_OPTION                                                                             \
	{                                                                                          \
		"sandbox", 0, "SANDBOX", "use this sandbox, and not the repository's own"          \
	}

/* The sandbox that the command line names, as its operand or with --sandbox; or NULL. */
const char *project_named_sandbox(const struct arguments *arguments);
/* The real path of a directory that may be copied, to be freed. */
char *project_check_directory(const char *directory, struct error *err);

/* Whether any of SANDBOX_OPTIONS is given. */
bool project_defines_sandbox(const struct arguments *arguments, const struct endpoint *endpoint);
/* Finds the sandbox, or creates it as SANDBOX_OPTIONS say. */
int sandbox_find_or_create(struct remote *remote, const char *id, const struct arguments *arguments,
			   struct error *err);
/* Likewise for the current directory's sandbox, with no copy. `arguments` is optional. */
int project_create_own(struct remote *remote, const struct arguments *arguments, struct error *err);

/* Copies a checked directory into a new sandbox. */
int project_copy(const struct remote *remote, const char *directory, struct error *err);
/* Finds the current directory's sandbox, and creates it if need be. A repository's own then holds a
 * whole copy, unless it has a mount in /workspace. */
int project_prepare_own(struct remote *remote, const struct arguments *arguments,
			struct error *err);

/* For sync, diff and apply: opens the record of the named sandbox, or else of the current
 * directory's. Only a sync creates a sandbox or begins a copy; the others finish one. */
int project_open(struct project *project, struct endpoint *endpoint,
		 const struct arguments *arguments, bool is_sync, struct error *err);
