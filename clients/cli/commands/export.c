#include "base/clock.h"
#include "clients/cli/command.h"
#include "clients/cli/creation.h"
#include "clients/cli/display.h"
#include "clients/cli/export/parts.h"
#include "clients/cli/wait.h"

#include <string.h>
#include <unistd.h>

/* The archive was written, but lacks something that the server still has. */
#define EXIT_INCOMPLETE 3

static int export_records(struct archive *archive, const struct remote *remote,
			  const json_t *sandbox, struct error *err)
{
	archive_add_json(archive, "sandbox.json", sandbox);
	auto_free char *path = mem_printf("/v1/sandboxes/%s/refusals", remote->address.sandbox);
	auto_json json_t *refusals = api_list(remote->endpoint, path, err);
	if (refusals == NULL)
		return -1;
	archive_add_json(archive, "refusals.json", refusals);
	return 0;
}

/* `path` is NULL for standard output. Returns what export.json says. */
static json_t *write_archive(const struct remote *remote, const json_t *sandbox, const char *path,
			     struct error *err)
{
	auto_archive struct archive archive;
	/* Files come last: they need the sandbox awake, and the rest is to show it as it was. */
	if (archive_open(&archive, path, remote->address.sandbox, err) < 0 ||
	    export_records(&archive, remote, sandbox, err) < 0 ||
	    export_processes(&archive, remote, err) < 0 ||
	    export_sessions(&archive, remote, err) < 0 ||
	    export_files(&archive, remote, sandbox, err) < 0)
		return NULL;
	char time[TIME_TEXT_SIZE];
	auto_json json_t *summary =
		json_pack("{s:s, s:s, s:b, s:O}", "sandbox", remote->address.sandbox, "exported_at",
			  clock_format(clock_wall_ms(), time), "complete", archive.is_complete,
			  "missing", archive.missing);
	archive_add_json(&archive, "export.json", summary);
	return archive_commit(&archive, err) < 0 ? NULL : json_incref(summary);
}

/* Reading files woke it. One that was on disk has no process, and goes back when it is idle. */
static void suspend_again(const struct remote *remote, const json_t *sandbox)
{
	const char *mode = json_get_text(sandbox, "suspend_mode", "disk");
	if (strcmp(mode, "disk") == 0)
		return;
	auto_free char *path = mem_printf("/v1/sandboxes/%s/suspend", remote->address.sandbox);
	auto_json json_t *body = json_pack("{s:s}", "mode", mode);
	struct api_request request = {.method = "POST",
				      .path = path,
				      .body = body,
				      .uid = remote->address.uid,
				      .silence_ms = SLOW_CHANGE_SILENCE_MS};
	struct error err;
	auto_json json_t *result = api_call(remote->endpoint, &request, &err);
	if (result == NULL)
		complain("the sandbox was woken, and is not suspended again: %s", err.message);
}

static int export(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *id = argument_id(arguments, arguments->operands[0]);
	const char *given = option_text(arguments, "output");
	bool to_stdout = given != NULL && strcmp(given, "-") == 0;
	if (to_stdout && (option_given(arguments, "json") || isatty(STDOUT_FILENO)))
		usage_error(arguments, "-o - needs a pipe or a file, and does not go with --json");
	if (given != NULL && given[0] == '\0')
		usage_error(arguments, "-o needs a file's name");
	auto_free char *path = given != NULL ? mem_strdup(given) : mem_printf("%s.tar", id);
	if (given == NULL && access(path, F_OK) == 0)
		return fail(err, E_CONFLICT, "%s exists already; name it or another file with -o",
			    path);

	auto_free char *route = mem_printf("/v1/sandboxes/%s?export=true", id);
	auto_json json_t *sandbox =
		api_call(endpoint, &(struct api_request){.method = "GET", .path = route}, err);
	struct remote remote = {.endpoint = endpoint};
	if (sandbox == NULL || address_set_sandbox(&remote.address, sandbox, err) < 0)
		return -1;
	interrupts_catch();
	auto_json json_t *summary = write_archive(&remote, sandbox, to_stdout ? NULL : path, err);
	suspend_again(&remote, sandbox);
	if (summary == NULL)
		return error_wrap(err, "%s was not exported", id);
	if (option_given(arguments, "json"))
		display_json(summary);
	else if (given == NULL)
		display_line("%s", path);
	return json_get_bool(summary, "complete") ? EXIT_SUCCESS : EXIT_INCOMPLETE;
}

const struct command export_command = {
	.name = "export",
	.synopsis = "[OPTION...] SANDBOX",
	.summary = "Save a sandbox's files, sessions and logs in one tar archive",
	.options = {{"output", 'o', "FILE", "instead of SANDBOX.tar; - for standard output"},
		    JSON_OPTION},
	.examples = {{"write work.tar", "sandbar export work"},
		     {"compress it on the way", "sandbar export work -o - | gzip >work.tar.gz"}},
	.operands_min = 1,
	.operands_max = 1,
	.run = export,
};
