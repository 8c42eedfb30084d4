/* Plugins that are wrong, slow or noisy. */
#include "tests/engines/engine.h"
#include "tests/support/cli.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/* `cases` come first in a `case` on the action. The example plugin does the rest. */
static json_t *plugin_with(const char *cases)
{
	json_t *template = plugin_engine.template();
	json_t *options = json_object_get(template, "options");
	const char *path = text("%s/plugin", fixture.root);
	const char *script = text("#!/bin/sh\ncd %s\ncase $1 in\n%s\nesac\nexec %s\n", fixture.root,
				  cases, json_get_text(options, "program", NULL));
	unlink(path);
	file_create(path, script, strlen(script));
	require(chmod(path, 0755) == 0);
	json_object_set_new(options, "program", json_string(path));
	return template;
}

static json_t *with_option(json_t *template, const char *name, json_t *value)
{
	json_object_set_new(json_object_get(template, "options"), name, value);
	return template;
}

static struct reply *define(json_t *template)
{
	if (server.pid == 0)
		server_start();
	return api("PUT", "/v1/templates/default", .json = template);
}

static void assert_fails(json_t *template, int status, const char *mention)
{
	assert_status(define(template), 200);
	struct reply *reply = api_post("/v1/sandboxes", "{s:s}", "id", "box");
	assert_contains(reply->text, mention);
	assert_status(reply, status);
	int deleted = api_delete(BOX)->status;
	require(deleted == 204 || deleted == 404, "%d", deleted);
}

/* A zombie that nobody has reaped yet counts as ended. */
static bool has_ended(const char *pid_file)
{
	long pid = strtol(file_text(pid_file), NULL, 10);
	require(pid > 1);
	return file_content(text("/proc/%ld/cmdline", pid))->length == 0;
}

E2E(plugin, refuses_what_it_cannot_honour)
{
	assert_error(define(with_option(plugin_with(""), "program", json_string("plugin"))), 400,
		     "invalid_request", "absolute path");
	assert_error(define(with_option(plugin_with(""), "timeout_ms", json_string("1"))), 400,
		     "invalid_request", "timeout_ms");
	assert_fails(with_option(plugin_with(""), "program", json_string("/nonexistent/plugin")),
		     503, "/nonexistent/plugin: No such file or directory; install the plugin");
	assert_fails(with_option(plugin_with(""), "directory", json_integer(1)), 400,
		     "options.directory must be");

	json_t *template = plugin_with("");
	json_object_set(template, "limits", pack("{s:i}", "cpus", 1));
	assert_fails(template, 400, "does not enforce limits.cpus");
	template = plugin_with("");
	json_object_set_new(template, "image", json_string("debian"));
	assert_fails(template, 400, "takes no image");
}

E2E(plugin, is_given_its_options_limits_and_image)
{
	json_t *template = plugin_with(
		"describe) echo "
		"'{\"sandbar\":1,\"ok\":true,\"capabilities\":[\"image\",\"cpu_limit\"]}'; exit;;"
		"create) cat >request; echo '{\"sandbar\":1,\"error\":{\"message\":\"no "
		"quota\"}}'; exit;;");
	with_option(template, "own", json_pack("{s:[i]}", "zones", 7));
	json_object_set_new(template, "image", json_string("debian"));
	json_object_set(template, "limits", pack("{s:i}", "cpus", 2));
	assert_fails(template, 503, "plugin plugin (create): no quota");
	const char *request = file_text("request");
	assert_contains(request, "\"own\":{\"zones\":[7]}");
	assert_contains(request, "\"limits\":{\"cpus\":2}");
	assert_contains(request, "\"image\":\"debian\"");
	require(strstr(request, "\"program\"") == NULL);
}

E2E(plugin, explains_one_that_breaks_the_protocol)
{
	static const char *const cases[][2] = {
		{"seq 100000 >&2; printf 'last \\377words\\n' >&2", "words"},
		{"echo '{\"ok\":true}'", "ended without an answer"},
		{"echo '{\"sandbar\":2,\"ok\":true}'", "version 1"},
		{"echo '{\"sandbar\":1}'", "none of ok, error and progress"},
		{"yes", "printed too much"},
		{"cat /dev/zero", "printed too much"},
	};
	for (size_t i = 0; i < COUNT(cases); i++)
		assert_fails(plugin_with(text("describe) %s; exit;;", cases[i][0])), 503,
			     cases[i][1]);

	json_t *template = plugin_with("describe) sleep 987 & echo $! >child; wait;;");
	assert_fails(with_option(template, "timeout_ms", json_integer(1000)), 503,
		     "no answer in 1 s");
	wait_until(has_ended("child"));
}

static long step_shown(void)
{
	const char *step = strstr(api_get(BOX)->text, "\"step ");
	return step == NULL ? 0 : strtol(step + strlen("\"step "), NULL, 10);
}

E2E(plugin, shows_progress_and_lets_the_server_leave)
{
	json_t *template = plugin_with(
		"start) [ -e go ] || { echo $$ >starter; echo banner; for i in $(seq 600); do "
		"echo '{\"sandbar\":1,\"progress\":\"step '$i'\"}'; sleep 0.1; done; };;");
	assert_status(define(with_option(template, "timeout_ms", json_integer(2000))), 200);
	struct raw *raw = raw_connect();
	raw_send_head(raw, "POST", "/v1/sandboxes", "Content-Length: 12\r\n");
	raw_send_text(raw, "{\"id\":\"box\"}");
	/* By then it has outlasted its timeout. */
	wait_until(step_shown() > 25);
	raw_close(raw);
	server_stop();
	wait_until(has_ended("starter"));
}

E2E(plugin, has_its_progress_shown_by_the_command)
{
	assert_status(define(plugin_with("start) echo '{\"sandbar\":1,\"progress\":\"renting\"}'; "
					 "for i in $(seq 600); do [ -e go ] || sleep 0.1; done;;")),
		      200);
	struct program *create = program_start(.argv = SANDBAR("create", "box"));
	wait_until(strstr(program_errors(create), "renting") != NULL);
	file_create("go", "", 0);
	assert_text(assert_exit(program_wait(create), 0)->out, "box\n");
}

E2E(plugin, does_not_boot_an_empty_sandbox_when_the_files_are_away)
{
	json_t *template = plugin_engine.template();
	const char *directory =
		json_get_text(json_object_get(template, "options"), "directory", NULL);
	assert_status(define(template), 200);
	box_create();
	box_output("echo kept >file");
	sandbar_ok("down");
	server_wait_exit();
	require(rename(directory, "away") == 0);
	server_start_again();
	assert_error(api_get(BOX "/files?path=file"), 503, "unavailable", "files are missing");
	require(rename("away", directory) == 0);
	assert_text(box_output("cat file"), "kept\n");
	engine_remove(&plugin_engine, "box");
}

E2E(plugin, that_is_stuck_holds_up_neither_another_backend_nor_down)
{
	assert_status(
		define(plugin_with(
			"create) for i in $(seq 60); do [ -e go ] || sleep 1; done; exit 1;;\n"
			"describe|stop) echo '{\"sandbar\":1,\"ok\":true}'; exit;;\ndestroy) exit "
			"1;;")),
		200);
	for (int i = 0; i < 65; i++)
		raw_send_head(raw_connect(), "POST", "/v1/sandboxes", "");
	wait_until(json_array_size(json_of(api_get("/v1/sandboxes"), "items")) == 65);
	sandbar_ok("template", "rm", "default");
	box_create();
	assert_text(text_of(api_get("/v1/sandboxes"), "items.0.state"), "starting");
	file_create("go", "", 0);
	wait_until(strstr(api_get("/v1/sandboxes")->text, "starting") == NULL);
	sandbar_ok("down");
	server_wait_exit();
}

E2E(plugin, takes_only_its_word_that_a_guest_is_dead)
{
	assert_status(define(plugin_with("connect) [ -e down ] && exit 1; echo $$ >relay; "
					 "sleep 987 & echo $! >helper;;")),
		      200);
	box_create();
	box_start("job", "echo begun; " GATE("go") "; exit 4");
	box_wait_output("job", "begun");
	file_create("down", "", 0);
	require(!has_ended("relay") &&
		kill((pid_t)strtol(file_text("relay"), NULL, 10), SIGKILL) == 0);
	wait_until(strstr(server_log(), "(connect) ended without an answer") != NULL);
	wait_until(has_ended("helper"));
	assert_text(text_of(api_get(PROCESS("job")), "state"), "running");
	require(unlink("down") == 0);
	box_output("touch go");
	assert_number(int_of(box_wait("job"), "exit_code"), 4);
	engine_remove(&plugin_engine, "box");
	wait_until(has_ended("helper") && has_ended("relay"));
}

E2E(plugin, without_snapshots_says_so)
{
	assert_status(define(plugin_with("describe) echo '{\"sandbar\":1,\"ok\":true}'; exit;;\n"
					 "save|stage|commit|discard) touch asked;;")),
		      200);
	box_create();
	assert_error(api_post(BOX "/snapshots", "{}"), 501, "unsupported", "has no snapshots");
	assert_error(api_post(BOX "/fork", "{}"), 501, "unsupported", "has no snapshots");
	assert_text(box_output("echo alive"), "alive\n");
	engine_remove(&plugin_engine, "box");
	require(access("asked", F_OK) < 0);
}
