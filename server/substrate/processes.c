/* ProcessService's unary methods. */
#include "server/substrate/process_message.h"
#include "server/substrate/task.h"
#include "sessions/digest.h"

#include <string.h>
#include <sys/param.h>

/* The bounds of google.protobuf.Duration. */
#define DURATION_SECONDS_MAX INT64_C(315576000000)
#define DURATION_NANOS_MAX 999999999
#define NS_PER_MS 1000000
#define ROWS_DEFAULT 24
#define COLS_DEFAULT 80

static void reply_process(struct task *task)
{
	auto_process_message struct process_message described;
	process_message_init(&described, task->result);
	rpc_reply(task->rpc, &described.message.base);
}

/* Starting */

static bool is_valid_duration(const Google__Protobuf__Duration *duration)
{
	int64_t seconds = duration->seconds;
	int32_t nanos = duration->nanos;
	return seconds >= -DURATION_SECONDS_MAX && seconds <= DURATION_SECONDS_MAX &&
	       nanos >= (seconds > 0 ? 0 : -DURATION_NANOS_MAX) &&
	       nanos <= (seconds < 0 ? 0 : DURATION_NANOS_MAX);
}

static void add_timeout(json_t *args, const Google__Protobuf__Duration *timeout)
{
	int64_t milliseconds =
		timeout->seconds * 1000 + (timeout->nanos + NS_PER_MS - 1) / NS_PER_MS;
	if (milliseconds > 0)
		json_object_set_new(args, "timeout_ms",
				    json_integer(MIN(milliseconds, TIMEOUT_MS_MAX)));
}

static json_t *terminal_size(uint32_t rows, uint32_t cols)
{
	return json_pack("{s:I, s:I}", "rows", (json_int_t)rows, "cols", (json_int_t)cols);
}

/* An id runs at most once, so one that follows from request_id makes a retry safe. */
static json_t *choose_id(const char *request_id)
{
	char id[ID_SIZE];
	if (request_id[0] != '\0')
		digest_text(id, PROCESS_ID_PREFIX, request_id);
	else
		id_random(id, PROCESS_ID_PREFIX, PROCESS_ID_DIGITS);
	return json_stringn(id, strlen(PROCESS_ID_PREFIX) + PROCESS_ID_DIGITS);
}

static json_t *start_arguments(const Ateenv__V1alpha__StartProcessRequest *request)
{
	json_t *argv = json_array();
	for (size_t i = 0; i < request->n_command; i++)
		json_array_append_new(argv, json_string(request->command[i]));
	json_t *env = json_object();
	for (size_t i = 0; i < request->n_env; i++)
		json_object_set_new(env, request->env[i]->key, json_string(request->env[i]->value));
	json_t *args =
		json_pack("{s:o, s:o, s:o, s:b, s:b}", "id", choose_id(request->request_id), "argv",
			  argv, "env", env, "stdin", request->stdin, "wait_for_start", true);
	if (request->cwd[0] != '\0')
		json_object_set_new(args, "cwd", path_argument(request->cwd));
	if (request->timeout != NULL)
		add_timeout(args, request->timeout);
	const Ateenv__V1alpha__TerminalSize *tty = request->tty;
	if (tty != NULL)
		json_object_set_new(args, "tty",
				    terminal_size(tty->rows > 0 ? tty->rows : ROWS_DEFAULT,
						  tty->cols > 0 ? tty->cols : COLS_DEFAULT));
	return args;
}

/* The log of a process that could not start is one line, which says why. */
static void refuse_unstarted(struct task *task)
{
	const char *cause = json_get_text(
		task->result, json_get_bool(task->result, "tty") ? "stdout" : "stderr", "");
	rpc_refuse(task->rpc, GRPC_INTERNAL, "starting process: %.*s", (int)strcspn(cause, "\r\n"),
		   cause);
}

static void reply_started(struct task *task)
{
	if (!json_text_is(task->result, "reason", "spawn_failed")) {
		reply_process(task);
		return;
	}
	text_copy(task->process, sizeof task->process, json_get_text(task->result, "id", ""));
	task_call(task, &(struct task_step){.operation = "getProcess",
					    .args = json_pack("{s:i}", "wait_ms", 0),
					    .then = refuse_unstarted});
}

static void refuse_start(struct task *task)
{
	const Ateenv__V1alpha__StartProcessRequest *request = task->rpc->message;
	if (task->err.code == E_CONFLICT && request->request_id[0] != '\0')
		rpc_refuse(task->rpc, GRPC_ALREADY_EXISTS,
			   "request_id \"%.100s\" has started a different process; choose another",
			   request->request_id);
	else
		task_fail(task);
}

static void start(struct task *task)
{
	const Ateenv__V1alpha__StartProcessRequest *request = task->rpc->message;
	if (request->n_command == 0)
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "command cannot be empty");
	else if (request->timeout != NULL && !is_valid_duration(request->timeout))
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "timeout is invalid");
	else
		task_call(task, &(struct task_step){.operation = "startProcess",
						    .args = start_arguments(request),
						    .needs_guest = true,
						    .then = reply_started,
						    .otherwise = refuse_start});
}

void env_start_process(struct rpc *rpc)
{
	task_enter(task_new(rpc, sizeof(struct task)), start);
}

/* Getting */

static void find_to_get(struct task *task)
{
	const Ateenv__V1alpha__GetProcessRequest *request = task->rpc->message;
	task_find_process(task, request->process_id, reply_process);
}

void env_get_process(struct rpc *rpc)
{
	task_enter(task_new(rpc, sizeof(struct task)), find_to_get);
}

/* Signalling */

/* NULL for one that the enum lacks. */
static const char *name_of_signal(Ateenv__V1alpha__Signal signal)
{
	const ProtobufCEnumValue *value =
		protobuf_c_enum_descriptor_get_value(&ateenv__v1alpha__signal__descriptor, signal);
	return value != NULL ? value->name + strlen("SIGNAL_") : NULL;
}

static void reply_signalled(struct task *task)
{
	if (json_get_int(task->result, "signalled", 0) == 0)
		rpc_refuse(task->rpc, GRPC_FAILED_PRECONDITION, "process \"%s\" has exited",
			   task->process);
	else
		task_call(task,
			  &(struct task_step){.operation = "getProcess", .then = reply_process});
}

static void signal_found(struct task *task)
{
	const Ateenv__V1alpha__SignalProcessRequest *request = task->rpc->message;
	json_t *args = json_pack("{s:s}", "signal", name_of_signal(request->signal));
	task_call(task, &(struct task_step){.operation = "signalProcess",
					    .args = args,
					    .then = reply_signalled});
}

static void find_to_signal(struct task *task)
{
	const Ateenv__V1alpha__SignalProcessRequest *request = task->rpc->message;
	bool has_process = request->process_id[0] != '\0';
	if (has_process && request->signal == ATEENV__V1ALPHA__SIGNAL__SIGNAL_UNSPECIFIED)
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT,
			   "unsupported signal SIGNAL_UNSPECIFIED");
	else if (has_process && name_of_signal(request->signal) == NULL)
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "unsupported signal %d",
			   (int)request->signal);
	else
		task_find_process(task, request->process_id, signal_found);
}

void env_signal_process(struct rpc *rpc)
{
	task_enter(task_new(rpc, sizeof(struct task)), find_to_signal);
}

/* Resizing */

static void reply_resized(struct task *task)
{
	Ateenv__V1alpha__ResizeProcessResponse reply =
		ATEENV__V1ALPHA__RESIZE_PROCESS_RESPONSE__INIT;
	rpc_reply(task->rpc, &reply.base);
}

static void resize_found(struct task *task)
{
	const Ateenv__V1alpha__ResizeProcessRequest *request = task->rpc->message;
	task_call(task, &(struct task_step){.operation = "resizeProcess",
					    .args = terminal_size(request->rows, request->cols),
					    .then = reply_resized});
}

static void find_to_resize(struct task *task)
{
	const Ateenv__V1alpha__ResizeProcessRequest *request = task->rpc->message;
	task_find_process(task, request->process_id, resize_found);
}

void env_resize_process(struct rpc *rpc)
{
	task_enter(task_new(rpc, sizeof(struct task)), find_to_resize);
}
