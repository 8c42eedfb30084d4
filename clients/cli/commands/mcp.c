#include "base/id.h"
#include "clients/cli/command.h"
#include "clients/cli/console.h"
#include "clients/cli/mcp/relay.h"
#include "clients/cli/project/identity.h"
#include "clients/cli/project/project.h"
#include "clients/cli/sandbox_options.h"

#include <string.h>
#include <unistd.h>

/* Shorter than for a person: the model should hear from us before its harness gives up. */
#define RECONNECT_DEFAULT_MS 45000

#define ABOUT_THE_COPY                                                                             \
	"/workspace is a copy of the user's repository, with its history and uncommitted changes " \
	"but without ignored files. Your changes reach the user's own files only when they run "   \
	"`sandbar apply`, and their later edits reach you only when they run `sandbar sync`. "     \
	"The exception is a directory that they have mounted: that is not a copy."

/* Passes on the sandbox's name, and the options that define it. */
static void describe_preparation(struct preparation *preparation, const struct arguments *arguments,
				 const char *named)
{
	static const struct command_option defining[] = {SANDBOX_OPTIONS};
	if (named != NULL)
		buf_append(&preparation->argv, &named, sizeof named);
	for (size_t i = 0; i < arguments->option_count; i++) {
		const struct given_option *option = &arguments->options[i];
		for (size_t j = 0; j < COUNT(defining); j++) {
			if (strcmp(option->name, defining[j].name) != 0)
				continue;
			char *word = mem_printf("--%s=%s", option->name, option->value);
			buf_append(&preparation->argv, &word, sizeof word);
		}
	}
}

static int serve(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static struct preparation preparation;
	const char *named = project_named_sandbox(arguments);
	char own[ID_SIZE] = DEFAULT_SANDBOX;
	if (named == NULL && project_sandbox_id(own, err) < 0)
		return -1;
	bool has_project = strcmp(own, DEFAULT_SANDBOX) != 0;
	/* No sandbox leaves the choice to each call, and "default" to those that make none. */
	struct destination destination = {.endpoint = endpoint,
					  .sandbox = has_project ? own : named,
					  .instructions = has_project ? ABOUT_THE_COPY : NULL};
	if (project_defines_sandbox(arguments, endpoint) || has_project) {
		describe_preparation(&preparation, arguments, named);
		destination.preparation = &preparation;
	}
	id_random(destination.client, "mcp-", 12);
	const char *session = option_text(arguments, "session");
	destination.shell_session =
		session == NULL ? destination.client : argument_id(arguments, session);
	if (!endpoint->reconnect_is_chosen)
		endpoint->reconnect_ms = RECONNECT_DEFAULT_MS;
	if (isatty(STDIN_FILENO))
		console_notice("this is for a harness to run, as in `claude mcp add sandbar -- "
			       "sandbar mcp`; Ctrl-D ends it");
	return relay_run(&destination, err);
}

const struct command mcp_command = {
	.name = "mcp",
	.synopsis = "[OPTION...]",
	.summary = "Give a coding harness its tools, as an MCP server on stdio",
	.options = {{"sandbox", 0, "SANDBOX", "work in this sandbox, and not the repository's own"},
		    {"session", 0, "NAME", "keep shell state under this name, and not a new one"},
		    SANDBOX_OPTIONS},
	.examples = {{"as the command in a harness's settings", "sandbar mcp --sandbox work"}},
	.run = serve,
};
