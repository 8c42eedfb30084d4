/* A process id runs only once, so the shells of one name are numbered: shell.1, shell.2... */
#include "clients/cli/foreground.h"
#include "clients/cli/project/project.h"
#include "clients/cli/sandbox_options.h"
#include "clients/cli/terminal.h"
#include "clients/cli/wait.h"

#include <string.h>
#include <unistd.h>

#define NAME_LENGTH_MAX 40
#define START_SHELL "command -v bash > /dev/null && exec bash; exec sh"

/* A name that is mistyped creates nothing, unless options say how to. */
static int find_sandbox(struct process_address *address, struct endpoint *endpoint, const char *id,
			const struct arguments *arguments, struct error *err)
{
	if (id != NULL && !project_defines_sandbox(arguments, endpoint))
		return address_find_sandbox(address, endpoint, id, err);
	struct remote remote = {.endpoint = endpoint};
	int result = id == NULL ? project_prepare_own(&remote, arguments, err)
				: sandbox_find_or_create(&remote, id, arguments, err);
	*address = remote.address;
	return result;
}

static bool is_live_shell(const json_t *process, const char *prefix)
{
	const char *id = json_get_text(process, "id", "");
	if (!text_starts_with(id, prefix) || !id_is_valid(id))
		return false;
	const char *number = id + strlen(prefix);
	return number[strspn(number, "0123456789")] == '\0' && json_get_bool(process, "tty") &&
	       !json_is_integer(json_object_get(process, "exit_offset"));
}

/* Puts the newest one in `address`. Returns whether there is one, or -1. */
static int find_live_shell(struct process_address *address, struct endpoint *endpoint,
			   const char *prefix, struct error *err)
{
	auto_free char *path =
		mem_printf("/v1/sandboxes/%s/processes?active=true", address->sandbox);
	auto_json json_t *processes = api_list(endpoint, path, err);
	for (size_t i = 0; i < json_array_size(processes); i++) {
		const json_t *process = json_array_get(processes, i);
		if (is_live_shell(process, prefix)) {
			text_copy(address->process, ID_SIZE, json_get_text(process, "id", ""));
			return 1;
		}
	}
	return processes == NULL ? -1 : 0;
}

static void set_number(struct process_address *address, const char *prefix, unsigned number)
{
	auto_free char *id = mem_printf("%s%u", prefix, number);
	text_copy(address->process, ID_SIZE, id);
}

/* Puts the first unused id in `address`, by doubling and then halving. Two commands that start at
 * once thus choose the same id, and share a shell. */
static int choose_id(struct process_address *address, struct endpoint *endpoint, const char *prefix,
		     struct error *err)
{
	unsigned taken = 0;
	unsigned unused = 0;
	while (unused != taken + 1) {
		unsigned number = unused == 0 ? taken * 2 + 1 : taken + (unused - taken) / 2;
		set_number(address, prefix, number);
		auto_free char *path = address_path(address, "");
		struct api_request request = {.method = "GET", .path = path, .uid = address->uid};
		auto_json json_t *process = api_call(endpoint, &request, err);
		if (process == NULL && err->code != E_NOT_FOUND)
			return -1;
		*(process != NULL ? &taken : &unused) = number;
	}
	set_number(address, prefix, unused);
	return 0;
}

static int start_shell(struct process_address *address, struct endpoint *endpoint,
		       const char *prefix, struct error *err)
{
	if (choose_id(address, endpoint, prefix, err) < 0)
		return -1;
	struct terminal_size size = {.rows = 24, .cols = 80};
	terminal_get_size(&size);
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes", address->sandbox);
	auto_json json_t *body =
		json_pack("{s:s, s:[s, s, s], s:{s:i, s:i}}", "id", address->process, "argv", "sh",
			  "-c", START_SHELL, "tty", "rows", size.rows, "cols", size.cols);
	struct api_request request = {.method = "POST",
				      .path = path,
				      .body = body,
				      .uid = address->uid,
				      .repeats_safely = true};
	auto_json json_t *process = api_call(endpoint, &request, err);
	if (process != NULL)
		return 0;
	/* Another command, on a terminal of another size, may have come first. */
	struct error ignored;
	return err->code == E_CONFLICT && find_live_shell(address, endpoint, prefix, &ignored) > 0
		       ? 0
		       : -1;
}

static int shell(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *sandbox = project_named_sandbox(arguments);
	const char *name = option_text(arguments, "name");
	if (name != NULL && strlen(argument_id(arguments, name)) > NAME_LENGTH_MAX)
		usage_error(arguments, "--name takes at most %d characters", NAME_LENGTH_MAX);
	struct foreground_options options = {.has_terminal = true,
					     .sends_input = true,
					     .detach_key = detach_key_option(arguments),
					     .detaches_on_signal = true};
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		usage_error(arguments, "this needs a terminal; in a script, use `sandbar exec`");

	struct process_address *address = &options.address;
	if (find_sandbox(address, endpoint, sandbox, arguments, err) < 0)
		return -1;
	auto_free char *prefix =
		name == NULL ? mem_strdup("shell.") : mem_printf("shell-%s.", name);
	int found = option_given(arguments, "new")
			    ? 0
			    : find_live_shell(address, endpoint, prefix, err);
	if (found < 0 || (found == 0 && start_shell(address, endpoint, prefix, err) < 0))
		return -1;
	auto_free char *way_back = mem_printf(
		"sandbar shell%s%s%s%s", name == NULL ? "" : " --name ", name == NULL ? "" : name,
		sandbox == NULL ? "" : " ", sandbox == NULL ? "" : sandbox);
	options.way_back = way_back;
	options.repaints = found > 0;
	interrupts_catch();
	return foreground_run(endpoint, &options, err);
}

const struct command shell_command = {
	.name = "shell",
	.synopsis = "[OPTION...] [SANDBOX]",
	.summary = "Open a shell that outlasts the connection, or return to it",
	.options = {{"name", 0, "NAME", "choose among several shells in one sandbox"},
		    {"new", 0, NULL, "start a shell even if one is running"},
		    SANDBOX_OPTION,
		    SANDBOX_OPTIONS,
		    DETACH_KEY_OPTION},
	.examples = {{"in this repository's own sandbox; Ctrl-] detaches", "sandbar shell"},
		     {"a second shell in a sandbox", "sandbar shell work --name build"}},
	.operands_max = 1,
	.passes_status = true,
	.run = shell,
};
