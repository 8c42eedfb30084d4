/* The tools that change a file: write_file and edit_file. */
#include "mcp/tools/handlers.h"

#include <inttypes.h>

static void show_written(struct job *job)
{
	buf_printf(&job->text, "Wrote %" PRId64 " bytes to %s.",
		   json_get_int(job->result, "size", 0), json_get_text(job->result, "path", ""));
	if (json_is_false(json_object_get(job->result, "created")))
		buf_append_text(&job->text, " They replace what it held.");
	job_finish(job);
}

void tool_write_file(struct job *job)
{
	job_call(job, &(struct step){.operation = "writeFile",
				     .args = job_pass_arguments(job, json_object(), "path", NULL),
				     .keyed = true,
				     .body = json_get_text(job->args, "content", ""),
				     .then = show_written});
}

static void show_edited(struct job *job)
{
	int64_t count = json_get_int(job->result, "replacements", 0);
	buf_printf(&job->text, "Edited %s: %" PRId64 " %s at line %" PRId64 ".",
		   json_get_text(job->result, "path", ""), count,
		   count == 1 ? "replacement," : "replacements, the first",
		   json_get_int(job->result, "line", 0));
	job_finish(job);
}

void tool_edit_file(struct job *job)
{
	if (json_string_length(json_object_get(job->args, "old_string")) == 0) {
		job_fail(job, "old_string is empty. To create or replace a file, use write_file.");
		return;
	}
	json_t *args = job_pass_arguments(job, json_object(), "path", "old_string", "new_string",
					  "replace_all", NULL);
	job_call(job, &(struct step){.operation = "editFile",
				     .args = args,
				     .keyed = true,
				     .then = show_edited});
}
