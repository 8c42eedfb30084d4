#include "base/id.h"
#include "clients/cli/command.h"
#include "clients/cli/console.h"
#include "clients/cli/mcp/relay.h"

#include <unistd.h>

/* Shorter than for a person: the model should hear from us before its harness gives up. */
#define RECONNECT_DEFAULT_MS 45000

/* NULL leaves the choice to each call, and "default" to those that make none. */
static const char *choose_sandbox(const struct arguments *arguments)
{
	const char *id = option_text(arguments, "sandbox");
	return id == NULL ? NULL : argument_id(arguments, id);
}

static int serve(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	struct destination destination = {.endpoint = endpoint,
					  .sandbox = choose_sandbox(arguments)};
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
	.options = {{"sandbox", 0, "ID", "work in this sandbox only; it is created on first use"},
		    {"session", 0, "NAME", "keep shell state under this name, and not a new one"}},
	.run = serve,
};
