/* StreamProcessOutput. Each stream has an offset of its own, so each has a reader of its own. */
#include "server/substrate/process_message.h"
#include "server/substrate/task.h"

#include <inttypes.h>

#define OUTPUT(name) ATEENV__V1ALPHA__PROCESS_OUTPUT__OUTPUT_##name

struct reader {
	struct task *task;
	const char *stream;
	struct call *call;
};

struct output {
	struct task task;
	struct reader readers[2];
	bool follows;
};

static void release_output(struct rpc *rpc)
{
	struct output *output = rpc->state;
	for (size_t i = 0; i < COUNT(output->readers); i++)
		call_cancel(output->readers[i].call);
	task_release(rpc);
}

static void resume_readers(struct rpc *rpc)
{
	struct output *output = rpc->state;
	for (size_t i = 0; i < COUNT(output->readers); i++)
		if (output->readers[i].call != NULL)
			call_resume(output->readers[i].call);
}

static void send_end(struct task *task)
{
	if (process_is_over(task->result)) {
		auto_process_message struct process_message described;
		process_message_init(&described, task->result);
		Ateenv__V1alpha__ProcessOutput reply;
		ateenv__v1alpha__process_output__init(&reply);
		reply.output_case = OUTPUT(EXIT);
		reply.exit = &described.message;
		rpc_send(task->rpc, &reply.base);
	}
	rpc_succeed(task->rpc);
}

/* Without a follow, the output was read as of the task's result, so that is how it ends too. */
static void end_if_read(struct output *output)
{
	if (output->readers[0].call != NULL || output->readers[1].call != NULL)
		return;
	if (output->follows)
		task_call(&output->task,
			  &(struct task_step){.operation = "getProcess", .then = send_end});
	else
		send_end(&output->task);
}

static bool on_piece(void *context, const struct piece *piece)
{
	const struct reader *reader = context;
	if (piece->kind == PIECE_GAP) {
		/* No message can tell of it, and to skip it would shift the client's offsets. */
		rpc_refuse(reader->task->rpc, GRPC_DATA_LOSS,
			   "retention has dropped %s from offset %" PRIu64
			   "; continue with %s_offset %" PRIu64,
			   reader->stream, piece->offset, reader->stream,
			   piece->offset + piece->length);
		return false;
	}
	if (piece->kind != PIECE_BYTES)
		return true;
	bool is_stderr = piece->stream == STREAM_STDERR;
	Ateenv__V1alpha__ProcessOutput reply;
	ateenv__v1alpha__process_output__init(&reply);
	reply.output_case = is_stderr ? OUTPUT(STDERR) : OUTPUT(STDOUT);
	return task_send_chunks(reader->task, &reply.base,
				is_stderr ? &reply.stderr : &reply.stdout, piece);
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct reader *reader = context;
	reader->call = NULL;
	/* The log has closed meanwhile, short of the offset. */
	if (outcome->err == NULL || outcome->err->code == E_OUT_OF_RANGE)
		end_if_read(container_of(reader->task, struct output, task));
	else
		rpc_fail(reader->task->rpc, outcome->err);
}

static void start_reader(struct output *output, struct reader *reader, const char *stream,
			 int64_t offset)
{
	static const struct call_events events = {.piece = on_piece, .done = on_done};
	auto_free char *size_name = mem_printf("%s_bytes", stream);
	int64_t size = json_get_int(output->task.result, size_name, 0);
	if (!output->follows && offset >= size)
		return;
	json_t *args = json_pack("{s:s, s:I}", "stream", stream, "offset", (json_int_t)offset);
	if (output->follows)
		json_object_set_new(args, "follow", json_string("settled"));
	else
		json_object_set_new(args, "limit", json_integer(size - offset));
	reader->task = &output->task;
	reader->stream = stream;
	reader->call = task_start_call(reader->task, "readOutput", args, &events, reader);
}

static void read_found(struct task *task)
{
	struct output *output = container_of(task, struct output, task);
	const Ateenv__V1alpha__StreamProcessOutputRequest *request = task->rpc->message;
	output->follows = request->follow && (!process_is_over(task->result) ||
					      json_get_bool(task->result, "output_open"));
	task->rpc->release = release_output;
	task->rpc->writable = resume_readers;
	start_reader(output, &output->readers[0], "stdout", request->stdout_offset);
	start_reader(output, &output->readers[1], "stderr", request->stderr_offset);
	end_if_read(output);
}

static void find_to_read(struct task *task)
{
	const Ateenv__V1alpha__StreamProcessOutputRequest *request = task->rpc->message;
	if (request->stdout_offset < 0 || request->stderr_offset < 0)
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "offsets cannot be negative");
	else
		task_find_process(task, request->process_id, read_found);
}

void env_stream_output(struct rpc *rpc)
{
	task_enter(task_new(rpc, sizeof(struct output)), find_to_read);
}
