#include "clients/cli/result.h"
#include "clients/cli/wait.h"

#include <unistd.h>

/* Enough of a terminal's output to show where it stands, for a pipe or a file. */
#define TERMINAL_REPLAY_BYTES 16384

/* Attaching wakes no sandbox, but a wait does. */
static int wake_sandbox(struct endpoint *endpoint, const struct process_address *address,
			struct error *err)
{
	auto_free char *path = address_path(address, "?wait_ms=1");
	struct api_request request = {.method = "GET", .path = path, .uid = address->uid};
	auto_json json_t *process = api_call(endpoint, &request, err);
	return process == NULL ? -1 : 0;
}

static int attach(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *sandbox = argument_id(arguments, arguments->operands[0]);
	const char *id = argument_id(arguments, arguments->operands[1]);
	struct foreground_options options = {.offset = option_integer(arguments, "offset", 0),
					     .detach_key = detach_key_option(arguments),
					     .discards_output = option_given(arguments, "json")};
	auto_json json_t *process =
		address_find_process(&options.address, endpoint, sandbox, id, err);
	if (process == NULL)
		return -1;
	options.has_terminal = json_get_bool(process, "tty");
	bool input_open = options.has_terminal || json_get_bool(process, "stdin");
	if (!input_open && option_given(arguments, "interactive"))
		return fail(err, E_CONFLICT,
			    "process %s takes no input; start it with `sandbar exec -d -i`", id);
	options.sends_input = foreground_wants_input(arguments, options.has_terminal) && input_open;
	/* A watcher has no detach key, so its Ctrl-C must not end another's program. */
	bool only_watches = options.has_terminal && !options.sends_input;
	options.detaches_on_signal = only_watches;
	if (!only_watches && !json_is_integer(json_object_get(process, "exit_offset")) &&
	    wake_sandbox(endpoint, &options.address, err) < 0)
		return -1;
	if (options.has_terminal && !option_given(arguments, "offset")) {
		options.offset = -TERMINAL_REPLAY_BYTES;
		options.repaints = isatty(STDOUT_FILENO);
	}
	interrupts_catch();
	return result_follow(endpoint, &options, err);
}

const struct command attach_command = {
	.name = "attach",
	.synopsis = "[OPTION...] SANDBOX PROCESS",
	.summary = "Join a process, and wait for its exit",
	.options = {{"offset", 0, "N",
		     "start at this byte of the log; negative counts from the end"},
		    INPUT_OPTIONS,
		    DETACH_KEY_OPTION,
		    RESULT_OPTION},
	.examples = {{"see all its output, and exit as it does", "sandbar attach work build"},
		     {"only watch a terminal, until Ctrl-C", "sandbar attach -n work shell.1"}},
	.operands_min = 2,
	.operands_max = 2,
	.passes_status = true,
	.run = attach,
};
