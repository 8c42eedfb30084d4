/* WriteProcessInput. Each message is a call of its own, so a stream that stays open and silent
 * holds up no suspend. */
#include "server/substrate/process_message.h"
#include "server/substrate/task.h"

/* The guest refuses input after an exit that the journal has yet to hear of. */
#define EXIT_NEWS_MS 250

struct input {
	struct task task;
	int64_t written;
};

static void explain_refusal(struct task *task)
{
	if (process_is_over(task->result))
		rpc_refuse(task->rpc, GRPC_FAILED_PRECONDITION, "process \"%s\" has exited",
			   task->process);
	else
		rpc_refuse(task->rpc, GRPC_FAILED_PRECONDITION, "stdin of process \"%s\" is closed",
			   task->process);
}

static void refuse_input(struct task *task)
{
	if (task->err.code == E_CONFLICT)
		task_call(task,
			  &(struct task_step){.operation = "getProcess",
					      .args = json_pack("{s:i}", "wait_ms", EXIT_NEWS_MS),
					      .then = explain_refusal});
	else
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
