/* Finding and listing processes. */
#include "server/e2b/handlers.h"

/* The kernel's pids start again at each boot, so an SDK gets the process's number instead. Linux
 * has no pid this high, so one that reaches `kill` by mistake hits nothing. */
#define PID_BASE 4194304

json_t *e2b_pid(const json_t *process)
{
	return json_integer(PID_BASE + json_get_int(process, "number", 0));
}

/* Finding */

struct search {
	int64_t pid;
	errand_step *next;
};

static void on_process(struct errand *errand, json_t *process)
{
	const struct search *search = errand->state;
	errand->process = json_incref(process);
	search->next(errand, process);
}

static void on_nearest(struct errand *errand, json_t *page)
{
	const struct search *search = errand->state;
	json_t *process = json_array_get(json_object_get(page, "items"), 0);
	if (process != NULL && PID_BASE + json_get_int(process, "number", 0) == search->pid)
		on_process(errand, process);
	else
		errand_refuse(errand, E_NOT_FOUND, "the sandbox has no process with pid %lld",
			      (long long)search->pid);
}

void e2b_find_process(struct errand *errand, const json_t *message, errand_step *next)
{
	const json_t *selector = json_object_get(message, "process");
	json_t *tag = json_object_get(selector, "tag");
	struct search *search = mem_alloc(sizeof *search);
	*search = (struct search){.pid = json_get_int(selector, "pid", -1), .next = next};
	errand->state = search;
	errand->free_state = free;
	if (tag != NULL)
		errand_call(errand, "getProcess", json_pack("{s:O}", "process", tag), on_process);
	else if (search->pid < 0 || search->pid > UINT32_MAX)
		errand_refuse(errand, E_INVALID, "select a process by its pid or its tag");
	else if (search->pid <= PID_BASE)
		on_nearest(errand, NULL);
	else
		errand_call(errand, "listProcesses",
			    json_pack("{s:o, s:i}", "cursor",
				      json_sprintf("%lld", (long long)search->pid - PID_BASE + 1),
				      "limit", 1),
			    on_nearest);
}

/* Listing */

static json_t *describe_process(const json_t *process)
{
	json_t *argv = json_object_get(process, "argv");
	json_t *args = json_array_size(argv) > 0 ? json_copy(argv)
						 : json_pack("[s, s, s]", "/bin/bash", "-c",
							     json_get_text(process, "command", ""));
	json_t *program = json_incref(json_array_get(args, 0));
	json_array_remove(args, 0);
	return json_pack("{s:o, s:O, s:{s:o, s:o}}", "pid", e2b_pid(process), "tag",
			 json_object_get(process, "id"), "config", "cmd", program, "args", args);
}

static void request_page(struct errand *errand, const char *cursor);

static void on_page(struct errand *errand, json_t *page)
{
	size_t index;
	json_t *process;
	json_array_foreach (json_object_get(page, "items"), index, process)
		if (json_is_null(json_object_get(process, "ended_at")))
			json_array_insert_new(errand->items, 0, describe_process(process));
	const char *cursor = json_get_text(page, "next_cursor", NULL);
	if (cursor != NULL)
		request_page(errand, cursor);
	else
		errand_reply(errand, 200, json_pack("{s:O}", "processes", errand->items));
}

static void request_page(struct errand *errand, const char *cursor)
{
	errand_call(errand, "listProcesses",
		    json_pack("{s:b, s:s*}", "active", true, "cursor", cursor), on_page);
}

void e2b_list_processes(struct errand *errand, json_t *message)
{
	request_page(errand, NULL);
}
