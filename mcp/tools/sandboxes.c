#include "mcp/tools/handlers.h"

#define PAGE_SIZE 50

bool sandbox_has_expired(const json_t *sandbox)
{
	return json_text_is(sandbox, "state", "expired");
}

void job_fail_expired(struct job *job)
{
	if (job->in_one_sandbox) {
		buf_printf(&job->text,
			   "To start afresh, ask the user to run `sandbar rm %s` and to "
			   "connect you again.",
			   job->sandbox);
	} else {
		buf_append_text(&job->text, "To use its id again, first delete it: ");
		job_suggest(job, &job->text, "delete_sandbox",
			    json_pack("{s:s}", "sandbox", job->sandbox));
	}
	job_fail(
		job,
		"sandbox %s has expired: its time limit ended its processes and removed its files. "
		"list_processes and read_output still show its logs.",
		job->sandbox);
}

static void show_sandboxes(struct job *job)
{
	const json_t *items = json_object_get(job->result, "items");
	buf_printf(&job->text, "Sandboxes, oldest first: %zu.\n", json_array_size(items));
	size_t index;
	const json_t *sandbox;
	json_array_foreach (items, index, sandbox)
		buf_printf(&job->text, "%s: %s, created %s\n", json_get_text(sandbox, "id", ""),
			   json_get_text(sandbox, "state", ""),
			   json_get_text(sandbox, "created_at", ""));
	const char *cursor = json_get_text(job->result, "next_cursor", NULL);
	if (cursor != NULL) {
		buf_append_text(&job->text, "For more: ");
		job_suggest(job, &job->text, "list_sandboxes",
			    json_pack("{s:s}", "cursor", cursor));
	}
	job_finish(job);
}

void tool_list_sandboxes(struct job *job)
{
	json_t *args = json_pack("{s:i, s:O*}", "limit", PAGE_SIZE, "cursor",
				 json_object_get(job->args, "cursor"));
	job_call(job, &(struct step){.operation = "listSandboxes",
				     .args = args,
				     .on_server = true,
				     .then = show_sandboxes});
}

static void show_created(struct job *job)
{
	if (sandbox_has_expired(job->result)) {
		job_fail_expired(job);
		return;
	}
	const char *id = json_get_text(job->result, "id", "");
	bool existed = !job->created && job_has_argument(job, "sandbox");
	buf_printf(&job->text, "Sandbox %s %s. Pass \"sandbox\":\"%s\" to work in it.", id,
		   existed ? "exists already, and keeps its files" : "was created", id);
	job_finish(job);
}

void tool_create_sandbox(struct job *job)
{
	json_t *args = json_pack("{s:O*}", "id", json_object_get(job->args, "sandbox"));
	job_call(job, &(struct step){.operation = "createSandbox",
				     .args = args,
				     .on_server = true,
				     .keyed = true,
				     .then = show_created});
}

static void show_deleted(struct job *job)
{
	buf_printf(&job->text, "Sandbox %s was deleted, with its processes, files and logs.",
		   job->sandbox);
	job_finish(job);
}

void tool_delete_sandbox(struct job *job)
{
	job_call(job,
		 &(struct step){.operation = "deleteSandbox", .keyed = true, .then = show_deleted});
}
