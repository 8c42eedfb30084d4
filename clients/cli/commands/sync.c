#include "clients/cli/display.h"
#include "clients/cli/project/project.h"
#include "clients/cli/project/send.h"

static int run(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	auto_project struct project project = {0};
	struct sending sending = {.overrides = option_given(arguments, "force")};
	if (project_open(&project, endpoint, arguments, true, err) < 0 ||
	    project_send(&project, &sending, err) < 0)
		return -1;
	if (option_given(arguments, "json")) {
		auto_json json_t *result =
			json_pack("{s:s, s:I}", "sandbox", project.remote.address.sandbox,
				  "changed", (json_int_t)sending.changed);
		display_json(result);
		return EXIT_SUCCESS;
	}
	display_line("Sent %zu change%s to %s", sending.changed, sending.changed == 1 ? "" : "s",
		     project.remote.address.sandbox);
	return EXIT_SUCCESS;
}

const struct command sync_command = {
	.name = "sync",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Send your later edits and commits to a project's sandbox",
	.options = {{"force", 0, NULL, "where both sides changed a file, overwrite the sandbox's"},
		    {"dir", 0, "DIR", "the project has moved here, or is yet to be copied"},
		    SANDBOX_OPTION,
		    JSON_OPTION},
	.examples = {{"to this repository's own sandbox", "sandbar sync"}},
	.operands_max = 1,
	.run = run,
};
