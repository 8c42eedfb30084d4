/* ps and kill. */
#include "base/signals.h"
#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"

#include <string.h>

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {
		{"ID", "id"},         {"STATE", "state"},        {"EXIT", "exit_code"},
		{"REASON", "reason"}, {"STARTED", "started_at"}, {"COMMAND", "command"}};
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes%s",
					  argument_id(arguments, arguments->operands[0]),
					  option_given(arguments, "all") ? "" : "?active=true");
	auto_json json_t *processes = api_list(endpoint, path, err);
	if (processes == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(processes);
	else
		display_table(processes, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

const struct command ps_command = {
	.name = "ps",
	.synopsis = "[OPTION...] SANDBOX",
	.summary = "List the processes of which something still runs",
	.options = {{"all", 'a', NULL, "list finished ones too"}, JSON_OPTION},
	.examples = {{"with finished processes and their exit codes", "sandbar ps -a work"}},
	.operands_min = 1,
	.operands_max = 1,
	.run = list,
};

static const char *chosen_signal(const struct arguments *arguments)
{
	const char *text = option_text(arguments, "signal");
	if (text == NULL)
		return "TERM";
	bool is_number = strlen(text) <= 2 && text[strspn(text, "0123456789")] == '\0';
	const char *name = signal_name(is_number ? (int)option_integer(arguments, "signal", 0)
						 : signal_from_name(text));
	if (name == NULL)
		usage_error(arguments, "unknown signal \"%s\"; use a name such as TERM or KILL",
			    text);
	return name;
}

static int send_signal(const struct arguments *arguments, struct endpoint *endpoint,
		       struct error *err)
{
	const char *sandbox = argument_id(arguments, arguments->operands[0]);
	const char *process = argument_id(arguments, arguments->operands[1]);
	auto_json json_t *body = json_pack("{s:s}", "signal", chosen_signal(arguments));
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes/%s/signal", sandbox, process);
	struct api_request request = {.method = "POST", .path = path, .body = body};
	auto_json json_t *result = api_call(endpoint, &request, err);
	if (result == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(result);
	else if (json_get_int(result, "signalled", 0) == 0)
		complain("nothing of process %s was still running", process);
	return EXIT_SUCCESS;
}

const struct command kill_command = {
	.name = "kill",
	.synopsis = "[OPTION...] SANDBOX PROCESS",
	.summary = "Signal a process and all its descendants",
	.options = {{"signal", 's', "SIGNAL", "send this instead of TERM"}, JSON_OPTION},
	.examples = {{"ask it to end", "sandbar kill work web"},
		     {"end it at once", "sandbar kill -s KILL work web"}},
	.operands_min = 2,
	.operands_max = 2,
	.run = send_signal,
};
