/* WriteProcessInput. Each message is a call of its own, so a stream that stays open and silent
 * holds up no suspend. */
#include "server/substrate/task.h"

#include <string.h>

struct input {
	struct task task;
	int64_t written;
};

/* The guest knows of an exit before the journal does, so only the refusal's text tells why. */
static void refuse_input(struct task *task)
{
	const char *cause = task->err.code == E_CONFLICT ? task->err.message : "";
	if (strstr(cause, "has exited") != NULL || strstr(cause, "was lost") != NULL)
		fail(&task->err, E_CONFLICT, "process \"%s\" has exited", task->process);
	else if (strstr(cause, "is closed") != NULL)
		fail(&task->err, E_CONFLICT, "stdin of process \"%s\" is closed", task->process);
	task_fail(task);
}

static void count_written(struct task *task)
{
	const Ateenv__V1alpha__WriteProcessInputRequest *request = task->rpc->message;
	container_of(task, struct input, task)->written += (int64_t)request->data.len;
	rpc_next(task->rpc);
}

static void write_message(struct task *task)
{
	const Ateenv__V1alpha__WriteProcessInputRequest *request = task->rpc->message;
	task_call(task, &(struct task_step){.operation = "writeInput",
					    .args = json_pack("{s:b}", "close", request->close),
					    .then = count_written,
					    .otherwise = refuse_input});
	call_write(task->call, request->data.data, request->data.len);
	call_end_body(task->call);
}

static void write_first(struct task *task)
{
	if (json_get_bool(task->result, "stdin"))
		write_message(task);
	else
		rpc_refuse(task->rpc, GRPC_FAILED_PRECONDITION,
			   "process \"%s\" was started without stdin", task->process);
}

static void find_to_write(struct task *task)
{
	const Ateenv__V1alpha__WriteProcessInputRequest *request = task->rpc->message;
	if (request == NULL || request->process_id[0] == '\0')
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT,
			   "process_id is required on the first message");
	else
		task_find_process(task, request->process_id, write_first);
}

void env_write_input(struct rpc *rpc)
{
	struct input *input = rpc->state;
	if (input == NULL) {
		task_enter(task_new(rpc, sizeof *input), find_to_write);
	} else if (rpc->message != NULL) {
		write_message(&input->task);
	} else {
		Ateenv__V1alpha__WriteProcessInputResponse reply =
			ATEENV__V1ALPHA__WRITE_PROCESS_INPUT_RESPONSE__INIT;
		reply.bytes_written = input->written;
		rpc_reply(rpc, &reply.base);
	}
}
