/* Finding a tool's process, and waiting on it as the tool's arguments say. */
#include "mcp/output/output.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

bool output_take_pattern(struct job *job)
{
	struct scan *scan = &((struct output *)job->state)->scan;
	const char *source = json_get_text(job->args, "until", NULL);
	scan->follows = source != NULL;
	source = json_get_text(job->args, "search", source);
	if (source == NULL)
		return true;
	struct error err;
	scan->pattern = pattern_new(source, &err);
	if (scan->pattern != NULL)
		return true;
	job_fail(job, "%s.", err.message);
	return false;
}

void output_find_process(struct job *job, job_fn *then)
{
	output_new(job);
	if (!output_take_pattern(job))
		return;
	json_t *args = json_pack("{s:O}", "process", json_object_get(job->args, "process"));
	job_call(job, &(struct step){.operation = "getProcess", .args = args, .then = then});
}

bool output_take_offset(struct job *job, int64_t length, int64_t fallback)
{
	struct output *output = job->state;
	int64_t offset = json_get_int(job->args, "offset", fallback);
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

static bool shows_screen(const struct output *output)
{
	return output->view == VIEW_SCREEN ||
	       (output->view == VIEW_SCREEN_WHILE_RUNNING &&
		json_get_bool(output->process, "tty") && process_is_running(output->process));
}

static void show_view(struct job *job)
{
	if (job_has_argument(job, "search"))
		output_scan(job, 0, output_show_matches);
	else if (shows_screen(job->state))
		output_show_screen(job);
	else
		output_show(job);
}

static void note_directory(struct job *job)
{
	const struct output *output = job->state;
	json_t *directory = json_object_get(job->result, "cwd");
	if (directory != NULL &&
	    !json_equal(directory, json_object_get(output->setting, "directory")))
		buf_printf(&job->text, "The directory is now %.300s.\n",
			   json_string_value(directory));
	show_view(job);
}

/* A command that shell has seen to its end may have moved the session. */
static void show(struct job *job)
{
	const struct output *output = job->state;
	if (output->setting == NULL || process_is_running(output->process)) {
		show_view(job);
		return;
	}
	json_t *args = json_pack("{s:O}", "session", json_object_get(output->process, "session"));
	job_call(job, &(struct step){.operation = "getSession",
				     .args = args,
				     .tolerated = E_NOT_FOUND,
				     .then = note_directory});
}

static void take_process_and_show(struct job *job)
{
	output_set_process(job->state, job->result);
	show(job);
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
	if (!output->scan.reached_end && output_length(output) == 0 &&
	    !json_get_bool(output->process, "tty"))
		buf_append_text(&job->text,
				"Some programs hold back their output unless tty is set.\n");
	await_exit(job, 0);
}

void output_watch(struct job *job, int64_t default_wait_ms)
{
	struct output *output = job->state;
	snprintf(job->activity, sizeof job->activity, "Waiting for process %s",
		 json_get_text(output->process, "id", ""));
	if (output->scan.follows && output->view == VIEW_SCREEN)
		output_await_screen(job, job_wait_ms(job, OUTPUT_WAIT_MS));
	else if (output->scan.follows)
		output_scan(job, job_wait_ms(job, OUTPUT_WAIT_MS), report_until);
	else if (process_is_running(output->process))
		await_exit(job, job_wait_ms(job, default_wait_ms));
	else
		show(job);
}
