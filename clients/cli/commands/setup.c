#include "base/fd.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"
#include "clients/cli/project/defaults.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/names.h"
#include "clients/cli/sandbox_options.h"
#include "clients/cli/setup/plan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

/* The top of the repository, or else the current directory. */
static char *find_project(struct error *err)
{
	auto_free char *here = realpath(".", NULL);
	char *top = NULL;
	if (here == NULL)
		fail_errno(err, "cannot find the current directory");
	else if (directory_holds_home(here))
		fail(err, E_INVALID, "settings in %s would apply to every project; change to one",
		     here);
	else if (repository_find(here, &top, err) == 0 && top == NULL)
		top = mem_strdup(here);
	return top;
}

/* A harness may not be started from this shell, so it is told what selects the server and the
 * project's sandbox. */
static json_t *environment_for_harness(const struct arguments *arguments)
{
	static const char *const names[] = {"SANDBAR_URL", "SANDBAR_TENANT", "SANDBAR_STATE",
					    "SANDBAR_CA"};
	for (const char *const *name = names + 2; name < names + COUNT(names); name++) {
		const char *path = getenv(*name);
		if (path != NULL && path[0] != '\0' && path[0] != '/')
			usage_error(arguments, "%s must be an absolute path for this", *name);
	}
	json_t *environment = json_object();
	for (size_t i = 0; i < COUNT(names); i++) {
		const char *value = getenv(names[i]);
		if (value != NULL && value[0] != '\0')
			json_object_set_new(environment, names[i],
					    argument_string(arguments, value));
	}
	return environment;
}

/* From the body of a create, in which a mount has its whole path. */
static json_t *arguments_for_harness(const json_t *definition)
{
	json_t *words = json_pack("[s]", "mcp");
	size_t index;
	json_t *each;
	json_array_foreach (json_object_get(json_object_get(definition, "egress"), "allow"), index,
			    each)
		json_array_append_new(words, json_sprintf("--allow=%s", json_string_value(each)));
	json_array_foreach (json_object_get(json_object_get(definition, "egress"), "secrets"),
			    index, each)
		json_array_append_new(words, json_sprintf("--secret=%s", json_string_value(each)));
	json_array_foreach (json_object_get(definition, "mounts"), index, each) {
		const char *source = json_get_text(each, "source", "");
		json_array_append_new(words,
				      json_sprintf("--mount=%s:%s:%s", source,
						   json_get_text(each, "target", source),
						   json_get_bool(each, "read_only") ? "ro" : "rw"));
	}
	if (json_object_get(definition, "tools") != NULL)
		json_array_append_new(words, json_string("--tools=auto"));
	const char *name = json_get_text(definition, "template", NULL);
	if (name != NULL)
		json_array_append_new(words, json_sprintf("--template=%s", name));
	json_object_foreach (json_object_get(definition, "limits"), name, each)
		json_array_append_new(
			words, json_sprintf("--limit=%s=%.15g", name, json_number_value(each)));
	return words;
}

static int make_plan(struct plan *plan, int project, const struct harness *harness,
		     const struct arguments *arguments, const json_t *definition, struct error *err)
{
	if (option_given(arguments, "undo"))
		return plan_undo(plan, project, harness, err);
	char path[PATH_MAX];
	if (uv_exepath(path, &(size_t){sizeof path}) < 0)
		return fail(err, E_INTERNAL, "cannot find out where this program is");
	auto_json json_t *program = argument_string(arguments, path);
	auto_json json_t *environment = environment_for_harness(arguments);
	auto_json json_t *words = arguments_for_harness(definition);
	return plan_setup(plan, project, harness, &(struct launcher){program, words, environment},
			  err);
}

static void display_plan(const struct plan *plan, const char *project)
{
	bool is_empty = true;
	for (size_t i = 0; i < plan->count; i++) {
		const struct planned_file *file = &plan->files[i];
		if (json_array_size(file->report) == 0)
			continue;
		is_empty = false;
		display_line("%s/%s%s", project, file->document.name,
			     file->deletes           ? " (removed)"
			     : file->document.exists ? ""
						     : " (new)");
		size_t index;
		json_t *line;
		json_array_foreach (file->report, index, line)
			display_line("  %s", json_string_value(line));
	}
	if (is_empty)
		display_line(plan->undoes ? "There is nothing to undo in %s."
					  : "%s is already set up.",
			     project);
}

static void display_plan_as_json(const struct plan *plan, const char *project)
{
	json_t *files = json_array();
	for (const struct planned_file *file = plan->files; file < plan->files + plan->count;
	     file++)
		if (json_array_size(file->report) > 0)
			json_array_append_new(files, json_pack("{s:s, s:s, s:O}", "path",
							       file->document.name, "change",
							       file->deletes           ? "deleted"
							       : file->document.exists ? "modified"
										       : "added",
							       "settings", file->report));
	auto_json json_t *result =
		json_pack("{s:o, s:o}", "project", json_from_text(project), "files", files);
	display_json(result);
}

/* The server is not asked, since that would start it. A local one has our PATH. */
static bool may_have_toolchains(const struct endpoint *endpoint)
{
	const char *home = getenv("HOME");
	auto_free char *path = mem_strdup(getenv("PATH"));
	for (char *rest = path, *directory; (directory = strsep(&rest, ":")) != NULL;)
		if (path_is_within(directory, "/opt") ||
		    (home != NULL && path_is_within(directory, home)))
			return true;
	return endpoint->url != NULL;
}

static void display_advice(const json_t *definition, const struct endpoint *endpoint)
{
	if (json_object_get(definition, "tools") == NULL && may_have_toolchains(endpoint))
		display_line("The sandbox sees only the system's programs. For toolchains such as "
			     "nvm or rustup, run this again with --tools auto before you start.");
	if (json_object_get(definition, "egress") == NULL)
		display_line("The sandbox reaches no host until you allow it: see `sandbar egress "
			     "--from-project`.");
}

static int keep_definition(const json_t *definition, struct error *err)
{
	auto_free char *top = NULL;
	if (repository_find(".", &top, err) < 0)
		return -1;
	return top != NULL ? defaults_write(top, definition, err) : 0;
}

static int display_reminder(const json_t *definition, struct error *err)
{
	char id[ID_SIZE];
	if (json_object_size(definition) == 0)
		return 0;
	if (project_sandbox_id(id, err) < 0)
		return -1;
	display_line("These options count when the sandbox is created. If `sandbar ls` has %s "
		     "already, bring its work home and run `sandbar rm %s`.",
		     id, id);
	return 0;
}

static void display_notes(const struct harness *harness, const struct endpoint *endpoint)
{
	display_line("%s", "");
	for (const char *const *note = harness->notes; *note != NULL; note++)
		display_line("%s", *note);
	if (endpoint->host != NULL)
		display_line("No token is stored: start it with SANDBAR_TOKEN set.");
	display_line("`sandbar setup %s --undo` takes this back, by the record in " JOURNAL_NAME
		     ".",
		     harness->name);
}

static int setup(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const struct harness *harness = harness_find(arguments->operands[0]);
	if (harness == NULL)
		usage_error(arguments, "the harness must be claude, codex or opencode");
	auto_json json_t *definition = json_object();
	sandbox_options_read(arguments, endpoint, definition);
	if (strcmp(json_get_text(definition, "tools", "auto"), "auto") != 0)
		usage_error(arguments, "--tools takes only auto");
	if (option_given(arguments, "undo") && json_object_size(definition) > 0)
		usage_error(arguments, "--undo does not go with the options that define a sandbox");
	auto_free char *path = find_project(err);
	if (path == NULL)
		return -1;
	auto_fd int project = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (project < 0)
		return fail_errno(err, "cannot open %s", path);
	__attribute__((cleanup(plan_free))) struct plan plan = {0};
	if (make_plan(&plan, project, harness, arguments, definition, err) < 0)
		return error_wrap(err, "nothing is changed");
	bool is_dry = option_given(arguments, "dry-run");
	if (!is_dry && plan_carry_out(&plan, err) < 0)
		return -1;
	if (option_given(arguments, "json")) {
		display_plan_as_json(&plan, path);
		return is_dry ? EXIT_SUCCESS : keep_definition(definition, err);
	}
	display_plan(&plan, path);
	if (is_dry) {
		display_line("This was a dry run: nothing is changed.");
		return EXIT_SUCCESS;
	}
	if (!plan.undoes) {
		display_notes(harness, endpoint);
		display_advice(definition, endpoint);
	}
	return keep_definition(definition, err) < 0 ? -1 : display_reminder(definition, err);
}

const struct command setup_command = {
	.name = "setup",
	.synopsis = "[OPTION...] claude|codex|opencode",
	.summary = "Make a harness work on this project in a sandbox only",
	.options = {{"undo", 0, NULL, "remove what setup added, and restore what it replaced"},
		    {"dry-run", 0, NULL, "only show the changes"},
		    SANDBOX_OPTIONS,
		    JSON_OPTION},
	.examples = {{"with your toolchains", "sandbar setup claude --tools auto"},
		     {"take it back", "sandbar setup claude --undo"}},
	.operands_min = 1,
	.operands_max = 1,
	.run = setup,
};
