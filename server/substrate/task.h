/* A task carries out one gRPC call: a chain of small functions, each of which ends by calling an
 * operation or by ending the rpc. */
#pragma once

#include "server/substrate/methods.h"
#include "server/substrate/names.h"

struct task;

typedef void task_fn(struct task *task);

struct task_step {
	const char *operation;
	json_t *args;     /* taken; may be NULL. The task's sandbox and process are added. */
	bool needs_guest; /* so it wakes the environment, which may fail */
	/* For a streamed reply. Return false to wait until the client has room. */
	bool (*piece)(struct task *task, const struct piece *piece);
	/* For a streamed body: there is room again after call_write returned false. */
	task_fn *writable;
	task_fn *then;
	/* Optional, to say more than the error's own status and message. `err` is set. */
	task_fn *otherwise;
};

/* It is the rpc's state. A method that needs more makes it the first member of its own. */
struct task {
	struct rpc *rpc;
	struct call *call;
	/* What the last step gave. */
	json_t *result;
	bool created;
	struct error err;

	/* Empty until they are known. */
	char sandbox[ID_SIZE];
	char uid[ID_SIZE];
	char process[ID_SIZE];

	/* The rest is task.c's. */
	struct task_step step;
	struct env_name name;
	bool is_awake;
	task_fn *on_found;
};

/* `size` is that of the method's state, which is zeroed. */
void *task_new(struct rpc *rpc, size_t size);
/* For a method that sets the rpc's `release` to its own. */
void task_release(struct rpc *rpc);

void task_call(struct task *task, const struct task_step *step);
/* A call beside the task's own, which the method must cancel. Takes `args`. */
struct call *task_start_call(const struct task *task, const char *operation, json_t *args,
			     const struct call_events *events, void *context);
/* Ends the rpc with the step's error. */
void task_fail(struct task *task);

/* Each of these leaves what it found as the result, and ties later steps to it. */
void task_find_environment(struct task *task, const char *atespace, const char *id, task_fn *then);
/* The environment that the rpc's metadata names. */
void task_enter(struct task *task, task_fn *then);
/* A process of that environment. If it is suspended in mid-run, this wakes it. */
void task_find_process(struct task *task, const char *id, task_fn *then);

/* Sends bytes in messages that every client takes. `field` is in `message`. Returns as rpc_send. */
bool task_send_chunks(struct task *task, const ProtobufCMessage *message,
		      ProtobufCBinaryData *field, const struct piece *piece);
