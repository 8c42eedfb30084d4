/* The way that every call takes to its operation. */
#include "sessions/access/authorise.h"
#include "sessions/access/quotas.h"
#include "sessions/api.h"
#include "sessions/audit/calls.h"
#include "sessions/handlers.h"
#include "sessions/idempotency.h"
#include "sessions/process.h"
#include "sessions/validate.h"

#include <string.h>

static void run_on_process(struct call *call)
{
	if (call->process != NULL)
		call->operation->run(call);
	else
		call_refuse(
			call, E_NOT_FOUND,
			"sandbox \"%s\" has no process \"%s\"; list its processes to see their ids",
			call->sandbox->row.id, json_get_text(call->args, "process", ""));
}

static int find_sandbox(struct call *call, const char *id, struct error *err)
{
	struct sandbox *sandbox = call->caller.role == ROLE_SERVER
					  ? sandbox_find_by_uid(call->pinned_uid)
					  : sandbox_find(call->caller.tenant, id);
	if (sandbox == NULL || (call->caller.role != ROLE_SERVER &&
				!access_sees(&call->caller, sandbox->row.tenant, sandbox->row.uid)))
		return fail(err, E_NOT_FOUND,
			    "there is no sandbox \"%s\"; create it, or list the sandboxes", id);
	if (call->pinned_uid[0] != '\0' && strcmp(call->pinned_uid, sandbox->row.uid) != 0)
		return fail(err, E_NOT_FOUND,
			    "the sandbox with uid %s is gone; \"%s\" is now another one",
			    call->pinned_uid, id);
	call->sandbox = sandbox_retain(sandbox);
	return 0;
}

static void find_targets(struct call *call)
{
	const char *sandbox = json_get_text(call->args, "sandbox", NULL);
	const char *process = json_get_text(call->args, "process", NULL);
	struct error err;
	if (json_get_bool(call->args, "purge"))
		purge_sandbox(call); /* its sandbox may be gone already */
	else if (sandbox != NULL && find_sandbox(call, sandbox, &err) < 0)
		call_fail(call, &err);
	else if (process != NULL)
		process_look_up(call, process, run_on_process);
	else
		call->operation->run(call);
}

static void begin(struct call *call)
{
	audit_call_begin(call, find_targets);
}

static int admit(struct call *call, struct error *err)
{
	const struct operation *operation = call->operation;
	if (authorise_operation(call, err) < 0)
		return -1;
	if (operation->role == ROLE_SERVER)
		return 0;
	if (validate(api_find(operation->name)->arguments, call->args, err) < 0)
		return -1;
	return authorise_arguments(call, err);
}

void operations_dispatch(struct call *call)
{
	struct error err;
	if (admit(call, &err) < 0)
		call_fail(call, &err);
	else if (call->key[0] != '\0' && (call->operation->flags & OPERATION_CHANGES))
		idempotency_claim(call, begin);
	else if (call_is(call, "startProcess"))
		quota_measure_logs(call, find_targets);
	else
		begin(call);
}
