/* Finding and listing processes. */
#include "server/e2b/handlers.h"

#include <string.h>

/* The kernel's pids start again at each boot, so an SDK gets the process's number instead. Linux
 * has no pid this high, so one that reaches `kill` by mistake hits nothing. */
#define PID_BASE 4194304
#define SHELL "/bin/bash"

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
				      json_sprintf("%lld", (long long)(search->pid - PID_BASE + 1)),
				      "limit", 1),
			    on_nearest);
}

/* Listing */

/* Undoes the quoting with which an argv is shown. */
static json_t *split_words(const char *text)
{
	json_t *words = json_array();
	while (*text != '\0') {
		auto_buf struct buf word = {0};
		for (bool quoted = false; *text != '\0' && (quoted || *text != ' '); text++)
			if (*text == '\'')
				quoted = !quoted;
			else if (*text == '\\' && !quoted && text[1] != '\0')
				buf_append_u8(&word, (uint8_t) * ++text);
			else
				buf_append_u8(&word, (uint8_t)*text);
		text += *text == ' ';
		json_array_append_new(words, json_from_bytes(buf_text(&word), word.length));
	}
	return words;
}

/* The SDKs always run the shell. Any other command is shown as shell text. */
static json_t *describe_process(const json_t *process)
{
	const char *command = json_get_text(process, "command", "");
	json_t *args = strncmp(command, SHELL " ", strlen(SHELL " ")) == 0
			       ? split_words(command + strlen(SHELL " "))
			       : json_pack("[s, s]", "-c", command);
	return json_pack("{s:o, s:O, s:{s:s, s:o}}", "pid", e2b_pid(process), "tag",
			 json_object_get(process, "id"), "config", "cmd", SHELL, "args", args);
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
