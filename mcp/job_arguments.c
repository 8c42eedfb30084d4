/* Reading a job's arguments, and passing them on. */
#include "mcp/job.h"

#include <stdarg.h>
#include <sys/param.h>

/* A server that has just started needs a moment to hear what its sandboxes did meanwhile. */
#define REPEAT_WAIT_MIN_MS 1000

bool job_has_argument(const struct job *job, const char *name)
{
	return json_object_get(job->args, name) != NULL;
}

json_t *job_pass_arguments(const struct job *job, json_t *args, ...)
{
	va_list names;
	va_start(names, args);
	for (const char *name; (name = va_arg(names, const char *)) != NULL;)
		if (job_has_argument(job, name))
			json_object_set(args, name, json_object_get(job->args, name));
	va_end(names);
	return args;
}

int64_t job_wait_ms(const struct job *job, int64_t fallback_ms)
{
	int64_t asked_ms = json_get_int(job->args, "wait_ms", fallback_ms);
	return MAX(asked_ms - job->waited_ms, MIN(asked_ms, REPEAT_WAIT_MIN_MS));
}

void job_suggest(const struct job *job, struct buf *out, const char *tool, json_t *args)
{
	json_t *sandbox = json_object_get(job->args, "sandbox");
	if (sandbox != NULL)
		json_object_set(args, "sandbox", sandbox);
	buf_printf(out, "%s ", tool);
	json_append(out, args);
	json_decref(args);
}
