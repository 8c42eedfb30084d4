#include "server/substrate/process_message.h"

#include "base/clock.h"

#define STATE(name) ATEENV__V1ALPHA__PROCESS_STATE__PROCESS_STATE_##name
/* Clients refuse a state that they do not know, so a lost process has exited, as no program can. */
#define EXIT_CODE_LOST (-1)
#define NS_PER_MS 1000000

bool process_is_over(const json_t *process)
{
	return json_is_string(json_object_get(process, "ended_at"));
}

/* NULL if there is no time. */
static Google__Protobuf__Timestamp *read_time(Google__Protobuf__Timestamp *time, const char *text)
{
	int64_t wall_ms;
	if (!clock_parse(text, &wall_ms))
		return NULL;
	google__protobuf__timestamp__init(time);
	time->seconds = wall_ms / 1000;
	time->nanos = (int32_t)(wall_ms % 1000) * NS_PER_MS;
	return time;
}

static void read_command(Ateenv__V1alpha__Process *message, const json_t *process)
{
	const json_t *argv = json_object_get(process, "argv");
	const char *as_text[] = {"sh", "-c", json_get_text(process, "command", "")};
	message->n_command = json_is_array(argv) ? json_array_size(argv) : COUNT(as_text);
	message->command = mem_alloc(message->n_command * sizeof(char *));
	for (size_t i = 0; i < message->n_command; i++) {
		const char *word = json_is_array(argv) ? json_string_value(json_array_get(argv, i))
						       : as_text[i];
		message->command[i] = (char *)(word != NULL ? word : "");
	}
}

void process_message_init(struct process_message *described, const json_t *process)
{
	Ateenv__V1alpha__Process *message = &described->message;
	ateenv__v1alpha__process__init(message);
	message->process_id = (char *)json_get_text(process, "id", "");
	read_command(message, process);
	message->pid = (int32_t)json_get_int(process, "pid", 0);
	message->state = STATE(RUNNING);
	message->started_at =
		read_time(&described->started_at, json_get_text(process, "started_at", ""));
	if (!process_is_over(process))
		return;
	message->state = STATE(EXITED);
	message->exit_code = (int32_t)json_get_int(process, "exit_code", EXIT_CODE_LOST);
	message->finished_at =
		read_time(&described->finished_at, json_get_text(process, "ended_at", ""));
	message->timeout_case = ATEENV__V1ALPHA__PROCESS__TIMEOUT_TIMED_OUT;
	message->timed_out = json_text_is(process, "reason", "timeout");
}

void process_message_free(struct process_message *described)
{
	free(described->message.command);
}
