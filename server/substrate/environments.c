/* EnvironmentService. An environment is a sandbox. */
#include "server/substrate/task.h"

#include <string.h>
#include <sys/param.h>

#define STATUS(name) ATEENV__V1ALPHA__ENVIRONMENT_STATUS__ENVIRONMENT_STATUS_##name
#define PAGE_SIZE_DEFAULT 100
#define PAGE_SIZE_MAX 1000

/* A message, with what it points to. It also borrows from the sandbox. */
struct environment {
	Ateenv__V1alpha__Environment message;
	Ateenv__V1alpha__Template template;
	struct env_name name;
};

static Ateenv__V1alpha__EnvironmentStatus status_of(const json_t *sandbox)
{
	static const struct {
		const char *state;
		Ateenv__V1alpha__EnvironmentStatus status;
	} statuses[] = {
		{"starting", STATUS(RESUMING)},     {"running", STATUS(RUNNING)},
		{"suspending", STATUS(SUSPENDING)}, {"suspended", STATUS(SUSPENDED)},
		{"deleting", STATUS(DELETING)},     {"failed", STATUS(CRASHED)},
		{"expired", STATUS(CRASHED)},
	};
	for (size_t i = 0; i < COUNT(statuses); i++)
		if (strcmp(statuses[i].state, json_get_text(sandbox, "state", "")) == 0)
			return statuses[i].status;
	return STATUS(UNSPECIFIED);
}

static Ateenv__V1alpha__Environment *describe(struct environment *environment,
					      const json_t *sandbox)
{
	environment->name = env_name_of(sandbox);
	ateenv__v1alpha__template__init(&environment->template);
	environment->template.name = (char *)env_template_of(sandbox);
	environment->template.atespace = environment->name.atespace;
	ateenv__v1alpha__environment__init(&environment->message);
	environment->message.id = environment->name.id;
	environment->message.atespace = environment->name.atespace;
	environment->message.template_ = &environment->template;
	environment->message.status = status_of(sandbox);
	return &environment->message;
}

/* Creating */

static void reply_created(struct task *task)
{
	const Ateenv__V1alpha__CreateEnvironmentRequest *request = task->rpc->message;
	if (!task->created) {
		rpc_refuse(task->rpc, GRPC_ALREADY_EXISTS, "environment \"%s\" already exists",
			   request->id);
		return;
	}
	struct environment environment;
	Ateenv__V1alpha__CreateEnvironmentResponse reply =
		ATEENV__V1ALPHA__CREATE_ENVIRONMENT_RESPONSE__INIT;
	reply.environment = describe(&environment, task->result);
	rpc_reply(task->rpc, &reply.base);
}

static void refuse_creation(struct task *task)
{
	if (task->err.code == E_CONFLICT)
		rpc_refuse(task->rpc, GRPC_ALREADY_EXISTS, "%s", task->err.message);
	else
		task_fail(task);
}

void env_create(struct rpc *rpc)
{
	const Ateenv__V1alpha__CreateEnvironmentRequest *request = rpc->message;
	const Ateenv__V1alpha__Template *template = request->template_;
	const char *atespace = atespace_or_default(request->atespace[0] == '\0' && template != NULL
							   ? template->atespace
							   : request->atespace);
	if (request->id[0] == '\0') {
		rpc_refuse(rpc, GRPC_INVALID_ARGUMENT, "id is required");
	} else if (!is_dns_label(request->id) || !is_dns_label(atespace)) {
		rpc_refuse(
			rpc, GRPC_INVALID_ARGUMENT,
			"id and atespace must be DNS labels: up to 63 of a-z, 0-9 and -, with no "
			"- at either end");
	} else {
		json_t *args = sandbox_definition(atespace, request->id,
						  template != NULL ? template->name : "");
		task_call(task_new(rpc, sizeof(struct task)),
			  &(struct task_step){.operation = "createSandbox",
					      .args = args,
					      .then = reply_created,
					      .otherwise = refuse_creation});
	}
}

/* Getting, suspending and deleting */

static void reply_found(struct task *task)
{
	struct environment environment;
	Ateenv__V1alpha__GetEnvironmentResponse reply =
		ATEENV__V1ALPHA__GET_ENVIRONMENT_RESPONSE__INIT;
	reply.environment = describe(&environment, task->result);
	rpc_reply(task->rpc, &reply.base);
}

void env_get(struct rpc *rpc)
{
	const Ateenv__V1alpha__GetEnvironmentRequest *request = rpc->message;
	task_find_environment(task_new(rpc, sizeof(struct task)), request->atespace, request->id,
			      reply_found);
}

static void reply_suspended(struct task *task)
{
	Ateenv__V1alpha__SuspendEnvironmentResponse reply =
		ATEENV__V1ALPHA__SUSPEND_ENVIRONMENT_RESPONSE__INIT;
	rpc_reply(task->rpc, &reply.base);
}

static void suspend_found(struct task *task)
{
	task_call(task,
		  &(struct task_step){.operation = "suspendSandbox", .then = reply_suspended});
}

void env_suspend(struct rpc *rpc)
{
	const Ateenv__V1alpha__SuspendEnvironmentRequest *request = rpc->message;
	task_find_environment(task_new(rpc, sizeof(struct task)), request->atespace, request->id,
			      suspend_found);
}

static void reply_deleted(struct task *task)
{
	Ateenv__V1alpha__DeleteEnvironmentResponse reply =
		ATEENV__V1ALPHA__DELETE_ENVIRONMENT_RESPONSE__INIT;
	rpc_reply(task->rpc, &reply.base);
}

static void delete_found(struct task *task)
{
	task_call(task, &(struct task_step){.operation = "deleteSandbox", .then = reply_deleted});
}

void env_delete(struct rpc *rpc)
{
	const Ateenv__V1alpha__DeleteEnvironmentRequest *request = rpc->message;
	task_find_environment(task_new(rpc, sizeof(struct task)), request->atespace, request->id,
			      delete_found);
}

/* Listing */

struct listing {
	struct task task;
	size_t page_size;
	json_t *sandboxes;
};

static void release_listing(struct rpc *rpc)
{
	json_decref(((struct listing *)rpc->state)->sandboxes);
	task_release(rpc);
}

static bool is_wanted(const Ateenv__V1alpha__ListEnvironmentsRequest *request,
		      const json_t *sandbox)
{
	struct env_name name = env_name_of(sandbox);
	if (strcmp(name.atespace, atespace_or_default(request->atespace)) != 0)
		return false;
	Ateenv__V1alpha__EnvironmentStatus status = status_of(sandbox);
	for (size_t i = 0; i < request->n_statuses; i++)
		if (request->statuses[i] == status)
			return true;
	return request->n_statuses == 0;
}

static void reply_listed(struct listing *listing, const char *cursor)
{
	size_t count = json_array_size(listing->sandboxes);
	auto_free struct environment *environments = mem_alloc(count * sizeof *environments);
	auto_free Ateenv__V1alpha__Environment **messages =
		mem_alloc(count * sizeof(Ateenv__V1alpha__Environment *));
	for (size_t i = 0; i < count; i++)
		messages[i] = describe(&environments[i], json_array_get(listing->sandboxes, i));
	Ateenv__V1alpha__ListEnvironmentsResponse reply =
		ATEENV__V1ALPHA__LIST_ENVIRONMENTS_RESPONSE__INIT;
	reply.environments = messages;
	reply.n_environments = count;
	reply.next_page_token = (char *)cursor;
	rpc_reply(listing->task.rpc, &reply.base);
}

static void list_from(struct listing *listing, const char *cursor);

static void take_page(struct task *task)
{
	struct listing *listing = container_of(task, struct listing, task);
	size_t index;
	json_t *sandbox;
	json_array_foreach (json_object_get(task->result, "items"), index, sandbox)
		if (is_wanted(task->rpc->message, sandbox))
			json_array_append(listing->sandboxes, sandbox);
	const char *cursor = json_get_text(task->result, "next_cursor", "");
	if (cursor[0] != '\0' && json_array_size(listing->sandboxes) < listing->page_size)
		list_from(listing, cursor);
	else
		reply_listed(listing, cursor);
}

/* It asks for no more than fit, so that the last cursor is the next page's. */
static void list_from(struct listing *listing, const char *cursor)
{
	int room = (int)(listing->page_size - json_array_size(listing->sandboxes));
	json_t *args = json_pack("{s:s, s:i, s:s*}", "state", "all", "limit", room, "cursor",
				 cursor[0] != '\0' ? cursor : NULL);
	task_call(
		&listing->task,
		&(struct task_step){.operation = "listSandboxes", .args = args, .then = take_page});
}

void env_list(struct rpc *rpc)
{
	const Ateenv__V1alpha__ListEnvironmentsRequest *request = rpc->message;
	if (request->page_size < 0) {
		rpc_refuse(rpc, GRPC_INVALID_ARGUMENT, "page_size cannot be negative");
		return;
	}
	struct listing *listing = task_new(rpc, sizeof *listing);
	listing->page_size = request->page_size == 0 ? PAGE_SIZE_DEFAULT
						     : MIN(request->page_size, PAGE_SIZE_MAX);
	listing->sandboxes = json_array();
	rpc->release = release_listing;
	list_from(listing, request->page_token);
}
