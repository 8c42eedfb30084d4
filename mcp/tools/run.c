/* The tools that wait on a process and show its output: shell, read_output and send_input. */
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define INPUT_WAIT_MS 1000
#define INPUT_TIMEOUT_MS 20000
#define TERMINAL_ROWS 40
#define TERMINAL_COLUMNS 120

static bool has_argument(const struct job *job, const char *name)
{
	return json_object_get(job->args, name) != NULL;
}

static void show_matches_or_output(struct job *job)
{
	if (has_argument(job, "search"))
		output_scan(job, 0, output_show_matches);
	else
		output_show(job);
}

static void take_process_and_show(struct job *job)
{
	output_set_process(job->state, job->result);
	show_matches_or_output(job);
}

static void await_exit(struct job *job, int64_t wait_ms)
{
	json_t *args =
		wait_ms > 0 ? json_pack("{s:I}", "wait_ms", (json_int_t)wait_ms) : json_object();
	job_call(job, &(struct step){.operation = "getProcess",
				     .args = output_args(job->state, args),
				     .then = take_process_and_show});
}

static void report_until(struct job *job)
{
	struct output *output = job->state;
	if (output->scan.matches > 0)
		buf_printf(&job->text, "The pattern matched the line at byte %s",
			   buf_text(&output->scan.found));
	else if (!output->scan.reached_end)
		buf_append_text(&job->text, "The pattern did not appear before the wait ended.\n");
	else
		buf_append_text(&job->text,
				"The pattern did not appear, and the output has ended.\n");
	await_exit(job, 0);
}

/* Waits as the arguments say, and shows the log after output->from. */
static void watch(struct job *job, int64_t default_wait_ms)
{
	struct output *output = job->state;
	snprintf(job->activity, sizeof job->activity, "Waiting for process %s",
		 json_get_text(output->process, "id", ""));
	if (output->scan.follows)
		output_scan(job, json_get_int(job->args, "wait_ms", OUTPUT_WAIT_MS), report_until);
	else if (process_is_running(output->process))
		await_exit(job, json_get_int(job->args, "wait_ms", default_wait_ms));
	else
		show_matches_or_output(job);
}

static void watch_started(struct job *job)
{
	output_set_process(output_new(job), job->result);
	if (!job->created && has_argument(job, "name"))
		buf_append_text(&job->text, "It was started earlier under this name, and was not "
					    "run again.\n");
	watch(job, OUTPUT_WAIT_MS);
}

static json_t *shell_environment(bool on_terminal)
{
	json_t *env = json_pack("{s:s, s:s, s:s, s:s}", "NO_COLOR", "1", "PAGER", "cat",
				"GIT_PAGER", "cat", "GH_PAGER", "cat");
	if (!on_terminal)
		json_object_set_new(env, "TERM", json_string("dumb"));
	return env;
}

void tool_shell(struct job *job)
{
	bool on_terminal = json_get_bool(job->args, "tty");
	json_t *args = json_pack(
		"{s:O, s:O*, s:O*, s:O*, s:o}", "command", json_object_get(job->args, "command"),
		"id", json_object_get(job->args, "name"), "cwd", json_object_get(job->args, "cwd"),
		"timeout_ms", json_object_get(job->args, "timeout_ms"), "env",
		shell_environment(on_terminal));
	if (on_terminal)
		json_object_set_new(
			args, "tty",
			json_pack("{s:i, s:i}", "rows", TERMINAL_ROWS, "cols", TERMINAL_COLUMNS));
	else
		json_object_update_new(args, json_pack("{s:b, s:b}", "merge_stderr", true, "stdin",
						       json_get_bool(job->args, "stdin")));
	job_call(job, &(struct step){.operation = "startProcess",
				     .args = args,
				     .keyed = true,
				     .then = watch_started});
}

/* Compiles the tool's pattern, if it has one, and fetches its process. */
static void find_process(struct job *job, job_fn *then)
{
	struct scan *scan = &output_new(job)->scan;
	const char *source = json_get_text(job->args, "until", NULL);
	scan->follows = source != NULL;
	source = json_get_text(job->args, "search", source);
	struct error err;
	if (source != NULL) {
		scan->pattern = pattern_new(source, &err);
		if (scan->pattern == NULL) {
			job_fail(job, "%s.", err.message);
			return;
		}
	}
	json_t *args = json_pack("{s:O}", "process", json_object_get(job->args, "process"));
	job_call(job, &(struct step){.operation = "getProcess", .args = args, .then = then});
}

/* Sets output->from. Returns false if that failed the job. */
static bool take_offset(struct job *job, int64_t fallback)
{
	struct output *output = job->state;
	int64_t offset = json_get_int(job->args, "offset", fallback);
	int64_t length = output_length(output);
	if (offset > length) {
		job_fail(job,
			 "offset %" PRId64 " is past the end of the log, which has %" PRId64
			 " bytes.",
			 offset, length);
		return false;
	}
	output->from = offset < 0 ? MAX(length + offset, 0) : offset;
	return true;
}

static void read_found(struct job *job)
{
	output_set_process(job->state, job->result);
	if (take_offset(job, 0))
		watch(job, 0);
}

void tool_read_output(struct job *job)
{
	if (has_argument(job, "search") &&
	    (has_argument(job, "until") || has_argument(job, "limit")))
		job_fail(job, "search cannot be combined with until or limit. Make two calls.");
	else
		find_process(job, read_found);
}

static void input_sent(struct job *job)
{
	if (job->error == E_TIMEOUT)
		buf_append_text(&job->text,
				"The process is not reading its input, and may have got "
				"only part of the text.\n");
	else
		buf_append_text(&job->text, "The input was sent.\n");
	watch(job, INPUT_WAIT_MS);
}

static void send_to_found(struct job *job)
{
	struct output *output = job->state;
	output_set_process(output, job->result);
	if (!json_get_bool(output->process, "stdin") && !json_get_bool(output->process, "tty")) {
		job_fail(job, "this process was started without input. Start one with shell, and "
			      "set stdin or tty to true.");
		return;
	}
	if (!take_offset(job, output_length(output)))
		return;
	json_t *args = json_pack("{s:b}", "close", json_get_bool(job->args, "close"));
	job_call(job, &(struct step){.operation = "writeInput",
				     .args = output_args(output, args),
				     .keyed = true,
				     .body = json_get_text(job->args, "text", ""),
				     .timeout_ms = INPUT_TIMEOUT_MS,
				     .then = input_sent});
}

void tool_send_input(struct job *job)
{
	if (strlen(json_get_text(job->args, "text", "")) == 0 && !json_get_bool(job->args, "close"))
		job_fail(job, "give text, close or both. To only wait, use read_output.");
	else
		find_process(job, send_to_found);
}
