#include "base/fd.h"
#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"

#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define FREE_BYTES_MIN (16 * MIB)

/* Returns `ok`. */
static bool note(json_t *checks, const char *name, bool ok, const char *detail)
{
	json_array_append_new(checks, json_pack("{s:s, s:b, s:o}", "name", name, "ok", ok, "detail",
						json_from_text(detail)));
	return ok;
}

static bool check_state_directory(json_t *checks, const char *path)
{
	struct statvfs space;
	if (directory_create(path, 0700) < 0 || access(path, R_OK | W_OK | X_OK) < 0 ||
	    statvfs(path, &space) < 0) {
		struct error err;
		fail_errno(&err, "set SANDBAR_STATE to a directory of yours, as %s is unusable",
			   path);
		return note(checks, "state directory", false, err.message);
	}
	uint64_t free_bytes = (uint64_t)space.f_bavail * space.f_frsize;
	bool roomy = free_bytes >= FREE_BYTES_MIN;
	auto_free char *detail =
		mem_printf("%s, %llu MiB free%s", path, (unsigned long long)(free_bytes / MIB),
			   roomy ? "" : "; make room, or set SANDBAR_STATE to another disk");
	return note(checks, "state directory", roomy, detail);
}

static bool check_server(json_t *checks, struct endpoint *endpoint)
{
	struct error err;
	auto_json json_t *health = api_call(
		endpoint, &(struct api_request){.method = "GET", .path = "/healthz"}, &err);
	if (health == NULL)
		return note(checks, "server", false, err.message);
	auto_free char *detail =
		mem_printf("version %s, %s", json_get_text(health, "version", "unknown"),
			   endpoint->url != NULL ? endpoint->url : "local");
	return note(checks, "server", true, detail);
}

/* Sandboxes can run all the same. */
static void remark(json_t *checks, const char *name, const char *detail)
{
	note(checks, name, false, detail);
	json_object_set_new(json_array_get(checks, json_array_size(checks) - 1), "optional",
			    json_true());
}

static void check_limits(json_t *checks, json_t *unenforced)
{
	const char *limit;
	const json_t *reason;
	json_object_foreach (unenforced, limit, reason) {
		auto_free char *name = mem_printf("limit %s", limit);
		auto_free char *detail =
			mem_printf("%s: %s",
				   strcmp(limit, "pids") == 0
					   ? "no cgroup stops a fork bomb, by default or on request"
					   : "cannot be enforced",
				   json_get_text(unenforced, limit, ""));
		remark(checks, name, detail);
	}
}

/* The first backend is the default, and the others are optional. */
static bool check_backends(json_t *checks, struct endpoint *endpoint)
{
	struct error err;
	auto_json json_t *backends = api_list(endpoint, "/v1/backends", &err);
	if (backends == NULL && err.code == E_FORBIDDEN) {
		remark(checks, "backends", "not checked, since only an operator may ask");
		return true;
	}
	if (backends == NULL)
		return note(checks, "backends", false, err.message);
	size_t index;
	json_t *backend;
	json_array_foreach (backends, index, backend) {
		auto_free char *name = mem_printf("backend %s", json_get_text(backend, "name", ""));
		bool available = json_get_bool(backend, "available");
		const char *detail = json_get_text(backend, "reason", "available");
		if (available || index == 0)
			note(checks, name, available, detail);
		else
			remark(checks, name, detail);
	}
	const json_t *usual = json_array_get(backends, 0);
	check_limits(checks, json_object_get(usual, "unenforced_limits"));
	return json_get_bool(usual, "available");
}

static const char *verdict_of(const json_t *check)
{
	if (json_get_bool(check, "ok"))
		return "ok";
	return json_get_bool(check, "optional") ? "note" : "FAIL";
}

static void display_tool(const json_t *tool)
{
	auto_buf struct buf programs = {0};
	size_t index;
	json_t *program;
	json_array_foreach (json_object_get(tool, "programs"), index, program)
		if (json_is_string(program))
			buf_printf(&programs, "%s%s", index > 0 ? ", " : "",
				   json_string_value(program));
	const char *directory = json_get_text(tool, "directory", "");
	display_line("note  a sandbox cannot see %s (%s)", directory, buf_text(&programs));
	if (json_get_bool(tool, "shared_by_auto"))
		display_line("      create it with --tools auto");
	else
		display_line("      --tools auto leaves it out: %s. Install the programs under "
			     "/usr/local, or share what they need with --mount DIR:ro",
			     json_get_text(tool, "reason", ""));
}

static void display_checks(const json_t *checks, const json_t *tools, bool ok)
{
	size_t index;
	json_t *check;
	json_array_foreach (checks, index, check)
		display_line("%-4s  %s: %s", verdict_of(check), json_get_text(check, "name", ""),
			     json_get_text(check, "detail", ""));
	json_t *tool;
	json_array_foreach (tools, index, tool)
		display_tool(tool);
	display_line("Sandboxes %s run.", ok ? "can" : "cannot");
}

static int doctor(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	auto_json json_t *checks = json_array();
	const char *state = endpoint->state_directory;
	bool ok = (state == NULL || check_state_directory(checks, state)) &&
		  check_server(checks, endpoint) && check_backends(checks, endpoint);
	/* Only an operator may ask, and sandboxes run whatever the answer. */
	struct error ignored;
	auto_json json_t *tools = ok ? api_list(endpoint, "/v1/tools", &ignored) : NULL;
	if (option_given(arguments, "json")) {
		auto_json json_t *report =
			json_pack("{s:b, s:O, s:O*}", "ok", ok, "checks", checks, "tools", tools);
		display_json(report);
	} else {
		display_checks(checks, tools, ok);
	}
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {
	.name = "doctor",
	.synopsis = "[--json]",
	.summary = "Check that sandboxes can run, and say how to fix it if not",
	.options = {JSON_OPTION},
	.examples = {{"when a sandbox does not start", "sandbar doctor"}},
	.run = doctor,
};
