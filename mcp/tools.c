#include "mcp/tools.h"

#include "mcp/tools/handlers.h"
#include "schema/schema.h"
#include "sessions/validate.h"

#include <assert.h>
#include <string.h>

#define DEFAULT_SANDBOX "default"

static const struct tool tools[] = {
	{"shell", .run = tool_shell},
	{"read_output", .run = tool_read_output, .reads_journal = true},
	{"send_input", .run = tool_send_input},
	{"screen", .run = tool_screen, .reads_journal = true},
	{"kill", .run = tool_kill},
	{"list_processes", .run = tool_list_processes, .reads_journal = true},
	{"read_file", .run = tool_read_file},
	{"write_file", .run = tool_write_file},
	{"edit_file", .run = tool_edit_file},
	{"list_dir", .run = tool_list_dir},
	{"glob", .run = tool_glob},
	{"grep", .run = tool_grep},
	{"checkpoint", .run = tool_checkpoint},
	{"rollback", .run = tool_rollback},
	{"list_sandboxes", .run = tool_list_sandboxes, .manages_sandboxes = true},
	{"create_sandbox", .run = tool_create_sandbox, .manages_sandboxes = true},
	{"delete_sandbox", .run = tool_delete_sandbox, .manages_sandboxes = true},
};

struct catalog {
	json_t *document;
	json_t *for_server;
	json_t *for_sandbox;
};

static const struct tool *find_binding(const struct toolset *other, const char *name)
{
	const struct tool *all = other != NULL ? other->tools : tools;
	for (size_t i = 0; i < (other != NULL ? other->count : COUNT(tools)); i++)
		if (strcmp(all[i].name, name) == 0)
			return &all[i];
	return NULL;
}

static json_t *properties_of(const json_t *declaration)
{
	return json_object_get(json_object_get(declaration, "inputSchema"), "properties");
}

static const struct catalog *get_catalog(void)
{
	static struct catalog catalog;
	if (catalog.document != NULL)
		return &catalog;
	catalog.document = json_loads(schema_tools, 0, NULL);
	catalog.for_server = json_object_get(catalog.document, "tools");
	catalog.for_sandbox = json_array();
	assert(json_array_size(catalog.for_server) == COUNT(tools));

	size_t index;
	json_t *declaration;
	json_array_foreach (catalog.for_server, index, declaration) {
		const struct tool *tool =
			find_binding(NULL, json_get_text(declaration, "name", ""));
		assert(tool != NULL);
		if (tool->manages_sandboxes)
			continue;
		json_array_append_new(catalog.for_sandbox, json_deep_copy(declaration));
		json_object_set(properties_of(declaration), "sandbox",
				json_object_get(catalog.document, "sandbox_argument"));
	}
	return &catalog;
}

const char *tools_instructions(void)
{
	return json_get_text(get_catalog()->document, "instructions", "");
}

json_t *tools_list(const struct mcp_scope *scope)
{
	if (scope->toolset != NULL)
		return scope->toolset->declarations;
	return scope->sandbox != NULL ? get_catalog()->for_sandbox : get_catalog()->for_server;
}

const struct tool *tool_find(const char *name, const struct mcp_scope *scope)
{
	const struct tool *tool = find_binding(scope->toolset, name);
	return tool != NULL && tool->manages_sandboxes && scope->sandbox != NULL ? NULL : tool;
}

static const json_t *find_declaration(const struct tool *tool, const struct mcp_scope *scope)
{
	size_t index;
	const json_t *declaration;
	json_array_foreach (tools_list(scope), index, declaration)
		if (json_text_is(declaration, "name", tool->name))
			return declaration;
	return NULL;
}

static void refuse_arguments(struct job *job, const json_t *declaration, const struct error *err)
{
	auto_buf struct buf names = {0};
	const char *name;
	const json_t *property;
	json_object_foreach (properties_of(declaration), name, property)
		buf_printf(&names, "%s%s", names.length > 0 ? ", " : "", name);
	if (strstr(err->message, buf_text(&names)) != NULL)
		job_fail(job, "%s.", err->message);
	else
		job_fail(job, "%s. The arguments of %s are: %s.", err->message, job->tool->name,
			 buf_text(&names));
}

static void create_sandbox(struct job *job)
{
	/* A conflict means that someone has just made it in their own way, which will do. */
	job_call(job, &(struct step){.operation = "createSandbox",
				     .args = json_pack("{s:s}", "id", job->sandbox),
				     .on_server = true,
				     .tolerated = E_CONFLICT,
				     .then = job->tool->run});
}

/* Reading the journal wakes nothing, and a wait for a suspended process would be in vain. */
static bool must_wake(const struct job *job, const json_t *sandbox)
{
	bool waits = json_get_int(job->args, "wait_ms", job_has_argument(job, "until")) > 0;
	return job->tool->reads_journal && waits &&
	       strcmp(json_get_text(sandbox, "suspend_mode", "disk"), "disk") != 0;
}

static void enter_sandbox(struct job *job)
{
	if (job->error == E_NOT_FOUND)
		create_sandbox(job);
	else if (!job->tool->reads_journal && sandbox_has_expired(job->result))
		job_fail_expired(job);
	else if (must_wake(job, job->result))
		job_call(job, &(struct step){.operation = "resumeSandbox",
					     .tolerated = E_FORBIDDEN,
					     .then = job->tool->run});
	else
		job->tool->run(job);
}

/* Taken literally it would make a directory named ~, which invites rm -rf ~. */
static bool starts_at_home(const struct job *job, const char *argument)
{
	const char *path = json_get_text(job->args, argument, "");
	return path[0] == '~' && (path[1] == '/' || path[1] == '\0');
}

static void begin(struct job *job)
{
	job->in_one_sandbox = job->sandbox != NULL;
	const json_t *declaration = job->declaration;
	struct error err;
	if (validate(json_object_get(declaration, "inputSchema"), job->args, &err) < 0) {
		refuse_arguments(job, declaration, &err);
		return;
	}
	if (starts_at_home(job, "path") || starts_at_home(job, "cwd")) {
		job_fail(job, "only a shell expands ~. Give the absolute path, which echo ~ shows; "
			      "or ./~ for that very name.");
		return;
	}
	if (!job->in_one_sandbox) {
		job->sandbox = json_get_text(job->args, "sandbox", DEFAULT_SANDBOX);
		job->creates_sandbox = strcmp(job->sandbox, DEFAULT_SANDBOX) == 0;
	}
	if (job->tool->manages_sandboxes)
		job->tool->run(job);
	else
		job_call(job,
			 &(struct step){.operation = "getSandbox",
					.tolerated = job->creates_sandbox ? E_NOT_FOUND : E_NONE,
					.then = enter_sandbox});
}

/* Some models send null for each argument that they mean to leave out. */
static json_t *without_nulls(json_t *args)
{
	json_t *kept = json_object();
	const char *name;
	json_t *value;
	json_object_foreach (args, name, value)
		if (!json_is_null(value))
			json_object_set(kept, name, value);
	return kept;
}

struct job *tool_start(const struct tool *tool, json_t *args, const struct mcp_scope *scope,
		       job_done_fn *done, void *context)
{
	struct job *job = job_start(without_nulls(args), scope, begin, done, context);
	job->tool = tool;
	job->declaration = find_declaration(tool, scope);
	return job;
}
