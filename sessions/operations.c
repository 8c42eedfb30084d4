/* The one table of operations, and the way that every call takes to it. */
#include "sessions/api.h"
#include "sessions/handlers.h"
#include "sessions/idempotency.h"
#include "sessions/process.h"
#include "sessions/validate.h"

#include <string.h>

/* clang-format off */
static const struct operation operations[] = {
	{"health",        ROLE_ANONYMOUS, 0,                    get_health, NULL},
	{"openapi",       ROLE_OPERATOR,  0,                    get_openapi, NULL},
	{"listBackends",  ROLE_OPERATOR,  0,                    list_backends, NULL},
	{"listTools",     ROLE_OPERATOR,  0,                    list_tools, NULL},
	{"shutdown",      ROLE_OPERATOR,  OPERATION_REPEATABLE, shut_down, NULL},
	{"listTemplates", ROLE_OPERATOR,  0,                    list_templates, NULL},
	{"getTemplate",   ROLE_OPERATOR,  0,                    get_template, NULL},
	{"putTemplate",   ROLE_OPERATOR,  OPERATION_CHANGES,    put_template, NULL},
	{"deleteTemplate", ROLE_OPERATOR, OPERATION_CHANGES | OPERATION_REMOVES, delete_template, NULL},
	{"createSandbox", ROLE_OPERATOR,  OPERATION_CHANGES,    create_sandbox, NULL},
	{"listSandboxes", ROLE_OPERATOR,  0,                    list_sandboxes, NULL},
	{"getSandbox",    ROLE_OPERATOR,  0,                    get_sandbox, NULL},
	{"deleteSandbox", ROLE_OPERATOR,  OPERATION_CHANGES | OPERATION_REMOVES, delete_sandbox, NULL},
	{"updateSandbox", ROLE_OPERATOR,  OPERATION_CHANGES,    update_sandbox, NULL},
	{"changeEgress",  ROLE_OPERATOR,  OPERATION_CHANGES,    change_egress, NULL},
	{"listRefusals",  ROLE_OPERATOR,  0,                    list_refusals, NULL},
	{"connectPort",   ROLE_OPERATOR,  OPERATION_TUNNEL,     guest_operation, "connect"},
	{"setListeners",  ROLE_SERVER,    0,                    running_guest_operation, "listen"},
	{"acceptConnection", ROLE_SERVER, OPERATION_TUNNEL,     running_guest_operation, "accept"},
	{"startProcess",  ROLE_OPERATOR,  OPERATION_REPEATABLE, start_process, NULL},
	{"listProcesses", ROLE_OPERATOR,  0,                    list_processes, NULL},
	{"getProcess",    ROLE_OPERATOR,  0,                    get_process, NULL},
	{"readOutput",    ROLE_OPERATOR,  0,                    read_output, NULL},
	{"writeInput",    ROLE_OPERATOR,  OPERATION_CHANGES,    write_input, NULL},
	{"signalProcess", ROLE_OPERATOR,  OPERATION_CHANGES,    signal_process, NULL},
	{"resizeProcess", ROLE_OPERATOR,  OPERATION_CHANGES,    resize_process, NULL},
	{"getScreen",     ROLE_OPERATOR,  0,                    get_screen, NULL},
	{"listSessions",  ROLE_OPERATOR,  0,                    list_sessions, NULL},
	{"getSession",    ROLE_OPERATOR,  0,                    get_session, NULL},
	{"deleteSession", ROLE_OPERATOR,  OPERATION_CHANGES | OPERATION_REMOVES, delete_session, NULL},
	{"readFile",      ROLE_OPERATOR,  0,                    guest_operation, "file_read"},
	{"writeFile",     ROLE_OPERATOR,  OPERATION_CHANGES,    guest_operation, "file_write"},
	{"statFile",      ROLE_OPERATOR,  0,                    guest_operation, "file_stat"},
	{"listFiles",     ROLE_OPERATOR,  0,                    guest_operation, "file_list"},
	{"globFiles",     ROLE_OPERATOR,  0,                    guest_operation, "file_glob"},
	{"grepFiles",     ROLE_OPERATOR,  0,                    guest_operation, "file_grep"},
	{"watchFiles",    ROLE_OPERATOR,  0,                    guest_operation, "file_watch"},
	{"makeDirectory", ROLE_OPERATOR,  OPERATION_CHANGES,    guest_operation, "file_mkdir"},
	{"moveFile",      ROLE_OPERATOR,  OPERATION_CHANGES,    guest_operation, "file_move"},
	{"deleteFile",    ROLE_OPERATOR,  OPERATION_CHANGES,    guest_operation, "file_delete"},
	{"editFile",      ROLE_OPERATOR,  OPERATION_CHANGES,    guest_operation, "file_edit"},
	{"readArchive",   ROLE_OPERATOR,  0,                    guest_operation, "archive_read"},
	{"writeArchive",  ROLE_OPERATOR,  OPERATION_CHANGES,    guest_operation, "archive_write"},
};
/* clang-format on */

const struct operation *operations_find(const char *name)
{
	for (size_t i = 0; i < COUNT(operations); i++)
		if (strcmp(operations[i].name, name) == 0)
			return &operations[i];
	return NULL;
}

int operations_check(struct error *err)
{
	for (size_t i = 0; i < COUNT(operations); i++)
		if (operations[i].role != ROLE_SERVER && api_find(operations[i].name) == NULL)
			return fail(err, E_INTERNAL, "%s is not in the OpenAPI document",
				    operations[i].name);
	return 0;
}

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
	struct sandbox *sandbox = sandbox_find(id);
	if (sandbox == NULL)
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
	if (sandbox != NULL && find_sandbox(call, sandbox, &err) < 0)
		call_fail(call, &err);
	else if (process != NULL)
		process_look_up(call, process, run_on_process);
	else
		call->operation->run(call);
}

void operations_dispatch(struct call *call)
{
	const struct operation *operation = call->operation;
	struct error err;
	if (call->caller.role < operation->role)
		call_refuse(call, E_FORBIDDEN, "this caller may not use %s", operation->name);
	else if (operation->role != ROLE_SERVER &&
		 validate(api_find(operation->name)->arguments, call->args, &err) < 0)
		call_fail(call, &err);
	else if (call->key[0] != '\0' && (operation->flags & OPERATION_CHANGES))
		idempotency_claim(call, find_targets);
	else
		find_targets(call);
}
