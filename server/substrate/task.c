#include "server/substrate/task.h"

#include <string.h>
#include <sys/param.h>

#define CHUNK_BYTES (64 * KIB)

void task_release(struct rpc *rpc)
{
	struct task *task = rpc->state;
	call_cancel(task->call);
	json_decref(task->result);
	task->call = NULL;
	task->result = NULL;
}

static void on_client_writable(struct rpc *rpc)
{
	const struct task *task = rpc->state;
	if (task->call != NULL)
		call_resume(task->call);
}

void *task_new(struct rpc *rpc, size_t size)
{
	struct task *task = mem_alloc(size);
	task->rpc = rpc;
	rpc->state = task;
	rpc->release = task_release;
	rpc->writable = on_client_writable;
	return task;
}

struct call *task_start_call(const struct task *task, const char *operation, json_t *args,
			     const struct call_events *events, void *context)
{
	auto_json json_t *all = args != NULL ? args : json_object();
	if (task->sandbox[0] != '\0')
		json_object_set_new(all, "sandbox", json_string(task->sandbox));
	if (task->process[0] != '\0')
		json_object_set_new(all, "process", json_string(task->process));
	struct call_request request = {.operation = operation,
				       .args = all,
				       .caller = task->rpc->caller,
				       .sandbox_uid = task->uid[0] != '\0' ? task->uid : NULL};
	return call_start(&request, events, context);
}

void task_fail(struct task *task)
{
	rpc_fail(task->rpc, &task->err);
}

static bool on_piece(void *context, const struct piece *piece)
{
	struct task *task = context;
	return piece->kind != PIECE_BYTES || task->step.piece == NULL ||
	       task->step.piece(task, piece);
}

static void fail_step(struct task *task)
{
	(task->step.otherwise != NULL ? task->step.otherwise : task_fail)(task);
}

static void on_state_known(void *context, const struct outcome *outcome)
{
	struct task *task = context;
	task->call = NULL;
	/* It passes through the first on its way to the second. */
	const char *state = json_get_text(outcome->result, "state", "");
	if (strcmp(state, "suspending") == 0 || strcmp(state, "failed") == 0)
		rpc_refuse(task->rpc, GRPC_FAILED_PRECONDITION,
			   "environment \"%s\" crashed while waking: %s", task->name.id,
			   task->err.message);
	else
		fail_step(task);
}

/* A failed boot has the code of its cause, and could be taken for a missing file. */
static void on_error(struct task *task, const struct error *err)
{
	static const struct call_events events = {.done = on_state_known};
	task->err = *err;
	if (task->step.needs_guest && !task->is_awake && err->code != E_FORBIDDEN)
		task->call = task_start_call(task, "getSandbox", NULL, &events, task);
	else
		fail_step(task);
}

static void on_done(void *context, const struct outcome *outcome)
{
	struct task *task = context;
	task->call = NULL;
	if (outcome->err != NULL) {
		on_error(task, outcome->err);
		return;
	}
	json_decref(task->result);
	task->result = json_incref(outcome->result);
	task->created = outcome->created;
	task->step.then(task);
}

static void on_call_writable(void *context)
{
	const struct task *task = context;
	if (task->step.writable != NULL)
		task->step.writable(context);
}

void task_call(struct task *task, const struct task_step *step)
{
	static const struct call_events events = {
		.piece = on_piece, .writable = on_call_writable, .done = on_done};
	task->step = *step;
	task->call = task_start_call(task, step->operation, step->args, &events, task);
}

static void lack_environment(struct task *task)
{
	if (task->err.code == E_NOT_FOUND)
		fail(&task->err, E_NOT_FOUND, "environment \"%s\" not found in atespace \"%s\"",
		     task->name.id, task->name.atespace);
	task_fail(task);
}

static void note_environment(struct task *task)
{
	text_copy(task->uid, sizeof task->uid, json_get_text(task->result, "uid", ""));
	task->is_awake = json_text_is(task->result, "state", "running");
	task->on_found(task);
}

void task_find_environment(struct task *task, const char *atespace, const char *id, task_fn *then)
{
	if (id[0] == '\0') {
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "id is required");
		return;
	}
	if (sandbox_id_for(atespace, id, task->sandbox, &task->err) < 0) {
		task_fail(task);
		return;
	}
	text_copy(task->name.atespace, ID_SIZE, atespace_or_default(atespace));
	text_copy(task->name.id, ID_SIZE, id);
	task->on_found = then;
	task_call(task, &(struct task_step){.operation = "getSandbox",
					    .then = note_environment,
					    .otherwise = lack_environment});
}

void task_enter(struct task *task, task_fn *then)
{
	const char *id = rpc_metadata(task->rpc, "x-env-id");
	if (id == NULL || id[0] == '\0')
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "x-env-id header is required");
	else
		task_find_environment(task, rpc_metadata(task->rpc, "x-env-atespace"), id, then);
}

static void refuse_process(struct task *task, const char *id)
{
	rpc_refuse(task->rpc, GRPC_NOT_FOUND, "process \"%.100s\" not found", id);
}

static void lack_process(struct task *task)
{
	if (task->err.code == E_NOT_FOUND)
		refuse_process(task, task->process);
	else
		task_fail(task);
}

void task_find_process(struct task *task, const char *id, task_fn *then)
{
	if (id[0] == '\0') {
		rpc_refuse(task->rpc, GRPC_INVALID_ARGUMENT, "process_id cannot be empty");
		return;
	}
	if (!id_is_valid(id)) {
		refuse_process(task, id);
		return;
	}
	text_copy(task->process, sizeof task->process, id);
	/* Any wait, however short, wakes a sandbox in which the process has yet to end. */
	json_t *args = task->is_awake ? NULL : json_pack("{s:i}", "wait_ms", 1);
	task_call(task, &(struct task_step){.operation = "getProcess",
					    .args = args,
					    .then = then,
					    .otherwise = lack_process});
}

bool task_send_chunks(struct task *task, const ProtobufCMessage *message,
		      ProtobufCBinaryData *field, const struct piece *piece)
{
	bool has_room = true;
	for (size_t sent = 0; sent < piece->length; sent += field->len) {
		field->data = (uint8_t *)piece->data + sent;
		field->len = MIN(piece->length - sent, CHUNK_BYTES);
		has_room = rpc_send(task->rpc, message);
	}
	return has_room;
}
