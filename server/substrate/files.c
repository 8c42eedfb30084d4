/* FileSystemService. */
#include "server/substrate/task.h"

/* Substrate counts a directory in a file's place among the other I/O errors. */
static void refuse_file(struct task *task)
{
	if (task->err.code == E_INVALID)
		task->err.code = E_INTERNAL;
	task_fail(task);
}

/* Reading */

static bool send_chunk(struct task *task, const struct piece *piece)
{
	Ateenv__V1alpha__ReadFileResponse reply = ATEENV__V1ALPHA__READ_FILE_RESPONSE__INIT;
	return task_send_chunks(task, &reply.base, &reply.chunk, piece);
}

static void end_reading(struct task *task)
{
	rpc_succeed(task->rpc);
}

static void read_with(struct task *task, task_fn *otherwise)
{
	const Ateenv__V1alpha__ReadFileRequest *request = task->rpc->message;
	json_t *args = file_arguments(request->path, &task->err);
	if (args == NULL)
		task_fail(task);
	else
		task_call(task, &(struct task_step){.operation = "readFile",
						    .args = args,
						    .needs_guest = true,
						    .piece = send_chunk,
						    .then = end_reading,
						    .otherwise = otherwise});
}

static void read_if_made_meanwhile(struct task *task)
{
	if (task->err.code == E_PRECONDITION_FAILED || task->err.code == E_CONFLICT)
		read_with(task, refuse_file);
	else
		refuse_file(task);
}

static void create_if_missing(struct task *task)
{
	const Ateenv__V1alpha__ReadFileRequest *request = task->rpc->message;
	if (task->err.code != E_NOT_FOUND) {
		refuse_file(task);
	} else if (request->mode == 0) {
		rpc_refuse(task->rpc, GRPC_NOT_FOUND, "file \"%.900s\" not found", request->path);
	} else {
		json_t *args = file_arguments(request->path, &task->err);
		add_creation_mode(args, request->mode);
		json_object_set_new(args, "if_none_match", json_string("*"));
		task_call(task, &(struct task_step){.operation = "writeFile",
						    .args = args,
						    .then = end_reading,
						    .otherwise = read_if_made_meanwhile});
		call_end_body(task->call);
	}
}

static void begin_reading(struct task *task)
{
	read_with(task, create_if_missing);
}

void env_read_file(struct rpc *rpc)
{
	task_enter(task_new(rpc, sizeof(struct task)), begin_reading);
}

/* Writing */

struct upload {
	struct task task;
	int64_t written;
};

static void pass_chunk(struct task *task)
{
	struct upload *upload = container_of(task, struct upload, task);
	const Ateenv__V1alpha__WriteFileRequest *request = task->rpc->message;
	upload->written += (int64_t)request->chunk.len;
	if (call_write(task->call, request->chunk.data, request->chunk.len))
		rpc_next(task->rpc);
}

static void take_more(struct task *task)
{
	rpc_next(task->rpc);
}

static void reply_written(struct task *task)
{
	Ateenv__V1alpha__WriteFileResponse reply = ATEENV__V1ALPHA__WRITE_FILE_RESPONSE__INIT;
	reply.bytes_written = container_of(task, struct upload, task)->written;
	rpc_reply(task->rpc, &reply.base);
}

static json_t *write_arguments(const Ateenv__V1alpha__WriteFileRequest *request, struct error *err)
{
	if (request == NULL || request->seek_offset < 0) {
		fail(err, E_INVALID, "%s",
		     request == NULL ? "no file data received" : "seek_offset cannot be negative");
		return NULL;
	}
	json_t *args = file_arguments(request->path, err);
	if (args == NULL)
		return NULL;
	add_creation_mode(args, request->mode);
	if (request->seek_offset > 0)
		json_object_set_new(args, "offset", json_integer(request->seek_offset));
	return args;
}

static void begin_writing(struct task *task)
{
	json_t *args = write_arguments(task->rpc->message, &task->err);
	if (args == NULL) {
		task_fail(task);
		return;
	}
	task_call(task, &(struct task_step){.operation = "writeFile",
					    .args = args,
					    .needs_guest = true,
					    .writable = take_more,
					    .then = reply_written,
					    .otherwise = refuse_file});
	pass_chunk(task);
}

void env_write_file(struct rpc *rpc)
{
	struct task *task = rpc->state;
	if (task == NULL)
		task_enter(task_new(rpc, sizeof(struct upload)), begin_writing);
	else if (rpc->message != NULL)
		pass_chunk(task);
	else
		call_end_body(task->call);
}
