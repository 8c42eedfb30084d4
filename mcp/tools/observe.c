/* The tools that look at a process: read_output and screen. */
#include "base/clock.h"
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

#define POLL_MS 100

static void await_children(struct job *job);

static void look_again(struct job *job)
{
	job_call(job, &(struct step){.operation = "getProcess",
				     .args = output_args(job->state, json_object()),
				     .then = await_children});
}

/* The log's closing would not do as a sign, since a child may write elsewhere. */
static void await_children(struct job *job)
{
	struct output *output = job->state;
	output_set_process(output, job->result);
	bool goes_on = json_get_bool(output->process, "active") ||
		       json_get_bool(output->process, "output_open");
	if (goes_on && clock_steady_ms() < output->deadline_ms)
		job_sleep(job, POLL_MS, look_again);
	else
		output_watch(job, 0);
}

static void read_found(struct job *job)
{
	struct output *output = job->state;
	output_set_process(output, job->result);
	if (!output_take_offset(job, output_length(output), 0))
		return;
	output->deadline_ms = clock_steady_ms() + job_wait_ms(job, 0);
	if (process_is_running(output->process) || job_has_argument(job, "until"))
		output_watch(job, 0);
	else
		await_children(job);
}

void tool_read_output(struct job *job)
{
	if (job_has_argument(job, "search") &&
	    (job_has_argument(job, "until") || job_has_argument(job, "limit")))
		job_fail(job, "search cannot be combined with until or limit. Make two calls.");
	else
		output_find_process(job, read_found);
}

static void view_found(struct job *job)
{
	struct output *output = job->state;
	output_set_process(output, job->result);
	output->view = VIEW_SCREEN;
	if (json_get_bool(output->process, "tty"))
		output_watch(job, 0);
	else
		job_fail(job, "this process has no terminal. Use read_output, or start one with "
			      "shell and set tty to true.");
}

void tool_screen(struct job *job)
{
	output_find_process(job, view_found);
}
