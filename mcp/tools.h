/* The tools: declared in schema/tools.json, and carried out by the functions in mcp/tools/. */
#pragma once

#include "mcp/job.h"

struct tool {
	const char *name;
	job_fn *run;
	bool manages_sandboxes; /* the others work inside one */
	bool reads_journal;     /* only, so it needs neither processes nor files */
};

/* What another product's MCP server calls itself, and its tools. */
struct toolset {
	const char *name;
	const char *version;
	const struct tool *tools;
	size_t count;
	json_t *declarations;
};

const char *tools_instructions(void);
/* The declarations of those within the scope's reach. Borrowed. */
json_t *tools_list(const struct mcp_scope *scope);
/* NULL if there is none within reach. */
const struct tool *tool_find(const char *name, const struct mcp_scope *scope);
/* `args` is an object, null or NULL. Arguments that break the schema make the job fail. */
struct job *tool_start(const struct tool *tool, json_t *args, const struct mcp_scope *scope,
		       job_done_fn *done, void *context);
