/* The tools that look at a process: read_output and screen. */
#include "mcp/output/output.h"
#include "mcp/tools/handlers.h"

static void read_found(struct job *job)
{
	output_set_process(job->state, job->result);
	if (output_take_offset(job, output_length(job->state), 0))
		output_watch(job, 0);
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
