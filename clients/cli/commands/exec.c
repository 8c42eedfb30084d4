/* exec and run. */
#include "base/utf8.h"
#include "clients/cli/creation.h"
#include "clients/cli/display.h"
#include "clients/cli/foreground.h"
#include "clients/cli/project/changes.h"
#include "clients/cli/project/project.h"
#include "clients/cli/result.h"
#include "clients/cli/sandbox_options.h"
#include "clients/cli/terminal.h"
#include "clients/cli/wait.h"

#include <string.h>

#define PROCESS_OPTIONS                                                                            \
	{"command", 'c', "TEXT", "run shell text instead of a program"},                           \
		{"cwd", 0, "DIRECTORY", "start there instead of /workspace"},                      \
		{"env", 'e', "NAME[=VALUE]", "set a variable; repeatable"},                        \
		{"timeout", 0, "DURATION", "kill it after this long, such as 30s or 2h"},          \
		{"tty", 't', NULL, "run it on a terminal"}, INPUT_OPTIONS, RESULT_OPTION

static void add_program(const struct arguments *arguments, json_t *body)
{
	const char *text = option_text(arguments, "command");
	if ((text == NULL) == (arguments->argv[0] == NULL))
		usage_error(arguments, "give either a program after --, or shell text with -c");
	if (text != NULL) {
		json_object_set_new(body, "command", argument_string(arguments, text));
		return;
	}
	json_t *argv = json_array();
	json_object_set_new(body, "argv", argv);
	for (char **word = arguments->argv; *word != NULL; word++)
		json_array_append_new(argv, argument_string(arguments, *word));
}

static void add_terminal(json_t *body)
{
	struct terminal_size size = {.rows = 24, .cols = 80};
	terminal_get_size(&size);
	json_object_set_new(body, "tty",
			    json_pack("{s:i, s:i}", "rows", size.rows, "cols", size.cols));
}

/* Reads the command line into the request that starts the process, and into `options`. */
static json_t *describe_process(const struct arguments *arguments,
				struct foreground_options *options)
{
	const char *id = option_text(arguments, "id");
	if (id != NULL)
		text_copy(options->address.process, ID_SIZE, argument_id(arguments, id));
	else
		id_random(options->address.process, "p-", 12);
	options->started_by_us = true;
	options->has_terminal = option_given(arguments, "tty");
	options->discards_output = option_given(arguments, "json");
	options->sends_input = foreground_wants_input(arguments, options->has_terminal);
	if (option_given(arguments, "detach"))
		options->sends_input = option_given(arguments, "interactive");

	json_t *body = json_pack("{s:s, s:o*}", "id", options->address.process, "env",
				 option_pairs(arguments, "env", true));
	add_program(arguments, body);
	const char *cwd = option_text(arguments, "cwd");
	if (cwd != NULL) {
		auto_buf struct buf escaped = {0};
		utf8_escape_name(&escaped, cwd, strlen(cwd));
		json_object_set_new(body, "cwd", json_string(buf_text(&escaped)));
	}
	int64_t timeout_ms = option_duration(arguments, "timeout");
	if (timeout_ms > 0)
		json_object_set_new(body, "timeout_ms", json_integer(timeout_ms));
	if (options->has_terminal)
		add_terminal(body);
	else if (options->sends_input)
		json_object_set_new(body, "stdin", json_true());
	return body;
}

static json_t *start_process(struct endpoint *endpoint, const struct process_address *address,
			     const json_t *body, struct error *err)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s/processes", address->sandbox);
	struct api_request request = {.method = "POST",
				      .path = path,
				      .body = body,
				      .uid = address->uid,
				      .repeats_safely = true};
	json_t *process = api_call(endpoint, &request, err);
	if (process == NULL && (err->code == E_UNAVAILABLE || err->code == E_TIMEOUT))
		error_wrap(err, "process %s may or may not have started", address->process);
	return process;
}

static int start_and_follow(struct endpoint *endpoint, const struct foreground_options *options,
			    const json_t *body, struct error *err)
{
	auto_json json_t *process = start_process(endpoint, &options->address, body, err);
	if (process == NULL)
		return -1;
	return result_follow(endpoint, options, err);
}

static int exec(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *sandbox = argument_id(arguments, arguments->operands[0]);
	struct foreground_options options = {.detach_key = detach_key_option(arguments)};
	auto_json json_t *body = describe_process(arguments, &options);
	if (address_find_sandbox(&options.address, endpoint, sandbox, err) < 0)
		return -1;
	if (!option_given(arguments, "detach")) {
		interrupts_catch();
		return start_and_follow(endpoint, &options, body, err);
	}
	auto_json json_t *process = start_process(endpoint, &options.address, body, err);
	if (process == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(process);
	else
		display_line("%s", options.address.process);
	return EXIT_SUCCESS;
}

const struct command exec_command = {
	.name = "exec",
	.synopsis = "[OPTION...] SANDBOX (-- PROGRAM [ARGUMENT...] | -c TEXT)",
	.summary = "Run a command in a sandbox",
	.options = {PROCESS_OPTIONS,
		    {"detach", 'd', NULL, "print its id and leave it running"},
		    {"id", 0, "ID", "name the process; an id runs at most once"},
		    DETACH_KEY_OPTION},
	.examples = {{"run a program, and exit as it does", "sandbar exec work -- make test"},
		     {"give it input", "echo hello | sandbar exec work -- tee greeting"},
		     {"leave a server running, under a name",
		      "sandbar exec work -d --id web -c 'python3 -u -m http.server'"},
		     {"use a terminal", "sandbar exec work -t -- top"}},
	.operands_min = 1,
	.operands_max = 1,
	.takes_argv = true,
	.passes_status = true,
	.run = exec,
};

static int create_throwaway(struct endpoint *endpoint, struct process_address *address,
			    const json_t *body, struct error *err)
{
	auto_json json_t *sandbox = create_sandbox(endpoint, body, err);
	return sandbox == NULL ? -1 : address_set_sandbox(address, sandbox, err);
}

/* Also after a create that failed, since it may have been carried out. */
static void remove_throwaway(struct endpoint *endpoint, const struct process_address *address)
{
	auto_free char *path = mem_printf("/v1/sandboxes/%s", address->sandbox);
	bool created = address->uid[0] != '\0';
	struct api_request request = {
		.method = "DELETE", .path = path, .uid = created ? address->uid : NULL};
	struct error err;
	interrupts_relent();
	auto_json json_t *result = api_call(endpoint, &request, &err);
	if (result == NULL && created && err.code != E_NOT_FOUND)
		complain("%s; remove the sandbox later with: sandbar rm %s", err.message,
			 address->sandbox);
	else if (created)
		record_remove(address);
}

static int ask_for_changes(const struct remote *remote, struct unapplied *unapplied,
			   struct error *err)
{
	auto_project struct project project = {.remote = *remote};
	interrupt_clear();
	interrupts_relent();
	return record_open(&project, err) < 0 ? -1 : changes_ask(&project, unapplied, err);
}

/* Says so, if the sandbox is to be kept. Without a status, the command may still be at work. */
static bool may_hold_work(const struct remote *remote, bool has_status)
{
	const char *id = remote->address.sandbox;
	struct unapplied unapplied = {.has_files = true};
	struct error err;
	if (!has_status)
		complain("kept the sandbox %s, since the command may have changed files", id);
	else if (ask_for_changes(remote, &unapplied, &err) < 0)
		complain("kept the sandbox %s, since its changes are unknown: %s", id, err.message);
	else if (unapplied.has_files || unapplied.has_commits)
		complain("kept the sandbox %s, since it has unapplied changes", id);
	else
		return false;
	if (unapplied.has_files) {
		complain("  see them:          sandbar diff %s", id);
		complain("  bring them home:   sandbar apply %s", id);
	}
	if (unapplied.has_commits) {
		complain("  fetch its HEAD:    sandbar apply --branch NAME %s", id);
		complain("  see other branches, tags, stashes, staged changes and submodules: "
			 "sandbar shell %s",
			 id);
	}
	complain("  then delete it:    sandbar rm %s", id);
	return true;
}

static int run(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *given = option_text(arguments, "copy");
	struct foreground_options options = {.detach_key = NO_DETACH_KEY,
					     .is_throwaway = given == NULL};
	auto_json json_t *body = describe_process(arguments, &options);
	id_random(options.address.sandbox, "run-", 12);
	auto_json json_t *definition = json_pack("{s:s}", "id", options.address.sandbox);
	sandbox_options_read(arguments, endpoint, definition);
	auto_free char *directory = given == NULL ? NULL : project_check_directory(given, err);
	if (given != NULL && directory == NULL)
		return -1;
	interrupts_catch();
	int status = create_throwaway(endpoint, &options.address, definition, err);
	struct remote remote = {.endpoint = endpoint, .address = options.address};
	if (status == 0 && directory != NULL)
		status = project_copy(&remote, directory, err);
	if (status == 0 && interrupt_pending() != 0)
		status = fail(err, E_UNAVAILABLE, "interrupted before the command started");
	if (status == 0) {
		status = start_and_follow(endpoint, &options, body, err);
		if (directory != NULL && may_hold_work(&remote, status >= 0))
			return status;
	}
	if (endpoint->has_connected)
		remove_throwaway(endpoint, &options.address);
	return status;
}

const struct command run_command = {
	.name = "run",
	.synopsis = "[OPTION...] (-- PROGRAM [ARGUMENT...] | -c TEXT)",
	.summary = "Run a command in a new sandbox, and delete it unless it holds work",
	.options = {PROCESS_OPTIONS, COPY_OPTION, SANDBOX_OPTIONS},
	.examples = {{"a program in an empty sandbox", "sandbar run -- uname -a"},
		     {"this project's tests, on a copy",
		      "sandbar run --copy . --timeout 10m -c 'make test'"}},
	.takes_argv = true,
	.passes_status = true,
	.run = run,
};
