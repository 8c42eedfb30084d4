#include "clients/cli/project/apply.h"

#include "clients/cli/project/project.h"

static int run(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *branch = option_text(arguments, "branch");
	const char *from = option_text(arguments, "from");
	if (from != NULL && branch == NULL)
		usage_error(arguments, "--from goes with --branch");
	auto_json json_t *revision = argument_string(arguments, from == NULL ? "HEAD" : from);
	auto_project struct project project = {0};
	if (project_open(&project, endpoint, arguments, false, err) < 0)
		return -1;
	struct consent consent = {.any_link = option_given(arguments, "any-link"),
				  .harness_settings = option_given(arguments, "harness-settings")};
	bool as_json = option_given(arguments, "json");
	return branch != NULL
		       ? apply_branch(&project, branch, json_string_value(revision), as_json, err)
		       : apply_files(&project, consent, as_json, err);
}

const struct command apply_command = {
	.name = "apply",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Bring the changes in a project's sandbox into your files",
	.options = {{"branch", 0, "NAME", "fetch its commits as this branch, and change no file"},
		    {"from", 0, "REVISION",
		     "with --branch: take this of the sandbox's, and not HEAD"},
		    {"any-link", 0, NULL, "accept symbolic links that lead out of the project"},
		    {"harness-settings", 0, NULL,
		     "accept changes to .mcp.json, .claude and the like"},
		    {"dir", 0, "DIR", "the project has moved here"},
		    SANDBOX_OPTION,
		    JSON_OPTION},
	.examples = {{"into your files", "sandbar apply"},
		     {"its commits, as a branch", "sandbar apply work --branch agent"}},
	.operands_max = 1,
	.run = run,
};
