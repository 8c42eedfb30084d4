#include "base/clock.h"
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

#include <string.h>

#define DEFAULT_SESSION "default"
#define FIRST_DIRECTORY "/workspace"
#define TERMINAL_ROWS 40
#define TERMINAL_COLUMNS 120
/* The client's count of the time waited is only this exact. */
#define TRANSIT_MS 1000

/* As opposed to by an earlier attempt at this very call. Times in RFC 3339 sort as text. */
static bool was_started_earlier(const struct job *job)
{
	char call_began[TIME_TEXT_SIZE];
	clock_format(clock_wall_ms() - job->waited_ms - TRANSIT_MS, call_began);
	return !job->created && job_has_argument(job, "name") &&
	       (job->waited_ms == 0 ||
		strcmp(json_get_text(job->result, "started_at", ""), call_began) < 0);
}

static void refuse_name(struct job *job)
{
	json_t *name = json_object_get(job->args, "name");
	buf_append_text(&job->text, "To see that one: ");
	job_suggest(job, &job->text, "read_output", json_pack("{s:O}", "process", name));
	job_fail(job,
		 "nothing was run: another command, or another session, has used the name \"%s\", "
		 "and a name runs only once. Choose a new one, or leave it out.",
		 json_string_value(name));
}

static void watch_started(struct job *job)
{
	if (job->error == E_CONFLICT) {
		refuse_name(job);
		return;
	}
	struct output *output = job->state;
	output_set_process(output, job->result);
	output->view = VIEW_SCREEN_WHILE_RUNNING;
	if (was_started_earlier(job))
		buf_append_text(&job->text, "It was started earlier under this name, and was not "
					    "run again.\n");
	output_watch(job, json_get_bool(output->process, "stdin") ? OUTPUT_INTERACTIVE_WAIT_MS
								  : OUTPUT_WAIT_MS);
}

static const char *session_name(const struct job *job)
{
	return json_get_text(job->args, "session", job->shell_session ?: DEFAULT_SESSION);
}

static json_t *own_directory(const struct job *job, const char *session_directory)
{
	const char *cwd = json_get_text(job->args, "cwd", NULL);
	if (cwd == NULL)
		return NULL;
	return cwd[0] == '/' ? json_string(cwd) : json_sprintf("%s/%s", session_directory, cwd);
}

static void start(struct job *job)
{
	struct output *output = job->state;
	json_object_update(output->setting, job->result);
	job_pin_sandbox(job, json_get_text(job->result, "uid", NULL));
	json_t *args = json_pack(
		"{s:s, s:O*, s:O*, s:o*}", "session", session_name(job), "id",
		json_object_get(job->args, "name"), "env", json_object_get(job->result, "env"),
		"cwd", own_directory(job, json_get_text(output->setting, "directory", "")));
	job_pass_arguments(job, args, "command", "timeout_ms", NULL);
	if (json_get_bool(job->args, "tty"))
		json_object_set_new(
			args, "tty",
			json_pack("{s:i, s:i}", "rows", TERMINAL_ROWS, "cols", TERMINAL_COLUMNS));
	else
		json_object_update_new(args, json_pack("{s:b, s:b}", "merge_stderr", true, "stdin",
						       json_get_bool(job->args, "stdin")));
	job_call(job,
		 &(struct step){.operation = "startProcess",
				.args = args,
				.keyed = true,
				.key_lasts = true,
				.tolerated = job_has_argument(job, "name") ? E_CONFLICT : E_NONE,
				.then = watch_started});
}

/* A repeat must ask for the very same process, and not in a new sandbox with the old one's id. */
static void remember_setting(struct job *job)
{
	const struct output *output = job->state;
	json_object_set(output->setting, "uid", json_object_get(job->result, "uid"));
	job_remember(job, "shell", json_deep_copy(output->setting), start);
}

static void remove_names(json_t *env, const json_t *names)
{
	size_t index;
	const json_t *name;
	json_array_foreach (names, index, name)
		json_object_del(env, json_string_value(name));
}

/* No pagers, no colour and no output held back, unless the session has chosen otherwise. */
static void choose_setting(struct job *job)
{
	struct output *output = job->state;
	json_t *env = json_pack("{s:s, s:s, s:s, s:s, s:s, s:s*}", "NO_COLOR", "1", "PAGER", "cat",
				"GIT_PAGER", "cat", "GH_PAGER", "cat", "PYTHONUNBUFFERED", "1",
				"TERM", json_get_bool(job->args, "tty") ? NULL : "dumb");
	remove_names(env, json_object_get(job->result, "variables"));
	remove_names(env, json_object_get(job->result, "unset"));
	output->setting = json_pack("{s:o, s:s}", "env", env, "directory",
				    json_get_text(job->result, "cwd", FIRST_DIRECTORY));
	job_call(job, &(struct step){.operation = "getSandbox", .then = remember_setting});
}

void tool_shell(struct job *job)
{
	output_new(job);
	if (output_take_pattern(job))
		job_call(job,
			 &(struct step){.operation = "getSession",
					.args = json_pack("{s:s}", "session", session_name(job)),
					.tolerated = E_NOT_FOUND,
					.then = choose_setting});
}
