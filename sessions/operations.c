/* The one table of operations. */
#include "sessions/api.h"
#include "sessions/handlers.h"

#include <string.h>

/* clang-format off */
static const struct operation operations[] = {
	{"health",        ROLE_ANONYMOUS, 0,                    get_health, NULL},
	{"openapi",       ROLE_VIEWER,    0,                    get_openapi, NULL},
	{"listBackends",  ROLE_OPERATOR,  0,                    list_backends, NULL},
	{"listTools",     ROLE_OPERATOR,  0,                    list_tools, NULL},
	{"getMetrics",    ROLE_OPERATOR,  0,                    get_metrics, NULL},
	{"shutdown",      ROLE_OPERATOR,  OPERATION_REPEATABLE, shut_down, NULL},
	{"whoAmI",        ROLE_VIEWER,    0,                    who_am_i, NULL},
	{"createToken",   ROLE_ADMIN,     OPERATION_CHANGES,    create_token, NULL},
	{"listTokens",    ROLE_ADMIN,     0,                    list_tokens, NULL},
	{"revokeToken",   ROLE_ADMIN,     OPERATION_CHANGES | OPERATION_REMOVES, revoke_token, NULL},
	{"rotateServerToken", ROLE_OPERATOR, OPERATION_CHANGES, rotate_server_token, NULL},
	{"createTicket",  ROLE_VIEWER,    0,                    create_ticket, NULL},
	{"createLogin",   ROLE_VIEWER,    0,                    create_login, NULL},
	{"redeemLogin",   ROLE_ANONYMOUS, 0,                    redeem_login, NULL},
	{"listTenants",   ROLE_OPERATOR,  0,                    list_tenants, NULL},
	{"getTenant",     ROLE_VIEWER,    0,                    get_tenant, NULL},
	{"putTenant",     ROLE_OPERATOR,  OPERATION_CHANGES,    put_tenant, NULL},
	{"deleteTenant",  ROLE_OPERATOR,  OPERATION_CHANGES | OPERATION_REMOVES, delete_tenant, NULL},
	{"listTemplates", ROLE_VIEWER,    0,                    list_templates, NULL},
	{"getTemplate",   ROLE_VIEWER,    0,                    get_template, NULL},
	{"putTemplate",   ROLE_OPERATOR,  OPERATION_CHANGES,    put_template, NULL},
	{"deleteTemplate", ROLE_OPERATOR, OPERATION_CHANGES | OPERATION_REMOVES, delete_template, NULL},
	{"readSetupOutput", ROLE_OPERATOR, 0,                   read_setup_output, NULL},
	{"createSandbox", ROLE_USER,      OPERATION_CHANGES,    create_sandbox, NULL},
	{"listSandboxes", ROLE_VIEWER,    0,                    list_sandboxes, NULL},
	{"getSandbox",    ROLE_VIEWER,    0,                    get_sandbox, NULL},
	{"getUsage",      ROLE_VIEWER,    OPERATION_PASSIVE | OPERATION_UNAUDITED, get_usage, "usage"},
	{"deleteSandbox", ROLE_USER,      OPERATION_CHANGES | OPERATION_REMOVES, delete_sandbox, NULL},
	{"deleteSandboxes", ROLE_USER,    OPERATION_CHANGES,    delete_sandboxes, NULL},
	{"suspendSandbox", ROLE_USER,     OPERATION_CHANGES,    suspend_sandbox, NULL},
	{"resumeSandbox", ROLE_USER,      OPERATION_CHANGES,    resume_sandbox, NULL},
	{"forkSandbox",   ROLE_USER,      OPERATION_CHANGES,    fork_sandbox, NULL},
	{"rollbackSandbox", ROLE_USER,    OPERATION_CHANGES,    roll_back_sandbox, NULL},
	{"createSnapshot", ROLE_USER,     OPERATION_CHANGES,    create_snapshot, NULL},
	{"listSnapshots", ROLE_VIEWER,    0,                    list_snapshots, NULL},
	{"getSnapshot",   ROLE_VIEWER,    0,                    get_snapshot, NULL},
	{"deleteSnapshot", ROLE_USER,     OPERATION_CHANGES | OPERATION_REMOVES, delete_snapshot, NULL},
	{"suspendIfIdle", ROLE_SERVER,    0,                    suspend_if_idle, NULL},
	{"askIfIdle",     ROLE_SERVER,    0,                    running_guest_operation, "idle"},
	{"freezeGuest",   ROLE_SERVER,    0,                    running_guest_operation, "freeze"},
	{"thawGuest",     ROLE_SERVER,    0,                    running_guest_operation, "thaw"},
	{"updateSandbox", ROLE_USER,      OPERATION_CHANGES,    update_sandbox, NULL},
	{"changeEgress",  ROLE_USER,      OPERATION_CHANGES,    change_egress, NULL},
	{"listRefusals",  ROLE_VIEWER,    0,                    list_refusals, NULL},
	{"listSecrets",   ROLE_VIEWER,    0,                    list_secrets, NULL},
	{"getSecret",     ROLE_VIEWER,    0,                    get_secret, NULL},
	{"putSecret",     ROLE_ADMIN,     OPERATION_REPEATABLE, put_secret, NULL},
	{"deleteSecret",  ROLE_ADMIN,     OPERATION_CHANGES | OPERATION_REMOVES, delete_secret, NULL},
	{"connectPort",   ROLE_USER,      OPERATION_TUNNEL,     guest_operation, "connect"},
	{"setListeners",  ROLE_SERVER,    0,                    running_guest_operation, "listen"},
	{"acceptConnection", ROLE_SERVER, OPERATION_TUNNEL,     running_guest_operation, "accept"},
	{"startProcess",  ROLE_USER,      OPERATION_REPEATABLE | OPERATION_UNAUDITED, start_process, NULL},
	{"listProcesses", ROLE_VIEWER,    0,                    list_processes, NULL},
	{"getProcess",    ROLE_VIEWER,    0,                    get_process, NULL},
	{"readOutput",    ROLE_VIEWER,    0,                    read_output, NULL},
	{"searchOutput",  ROLE_VIEWER,    0,                    search_output, NULL},
	{"writeInput",    ROLE_USER,      OPERATION_CHANGES | OPERATION_UNAUDITED, write_input, NULL},
	{"signalProcess", ROLE_USER,      OPERATION_CHANGES,    signal_process, NULL},
	{"resizeProcess", ROLE_USER,      OPERATION_CHANGES | OPERATION_UNAUDITED, resize_process, NULL},
	{"getScreen",     ROLE_VIEWER,    0,                    get_screen, NULL},
	{"listEvents",    ROLE_ADMIN,     0,                    list_events, NULL},
	{"getEventsHead", ROLE_ADMIN,     0,                    get_events_head, NULL},
	{"verifyEvents",  ROLE_ADMIN,     0,                    verify_events, NULL},
	{"listSessions",  ROLE_VIEWER,    0,                    list_sessions, NULL},
	{"getSession",    ROLE_VIEWER,    0,                    get_session, NULL},
	{"deleteSession", ROLE_USER,      OPERATION_CHANGES | OPERATION_REMOVES, delete_session, NULL},
	{"readFile",      ROLE_VIEWER,    0,                    guest_operation, "file_read"},
	{"writeFile",     ROLE_USER,      OPERATION_CHANGES,    guest_operation, "file_write"},
	{"statFile",      ROLE_VIEWER,    0,                    guest_operation, "file_stat"},
	{"listFiles",     ROLE_VIEWER,    0,                    guest_operation, "file_list"},
	{"globFiles",     ROLE_VIEWER,    0,                    guest_operation, "file_glob"},
	{"grepFiles",     ROLE_VIEWER,    0,                    guest_operation, "file_grep"},
	{"watchFiles",    ROLE_VIEWER,    OPERATION_ENDLESS,    guest_operation, "file_watch"},
	{"makeDirectory", ROLE_USER,      OPERATION_CHANGES,    guest_operation, "file_mkdir"},
	{"moveFile",      ROLE_USER,      OPERATION_CHANGES,    guest_operation, "file_move"},
	{"deleteFile",    ROLE_USER,      OPERATION_CHANGES,    guest_operation, "file_delete"},
	{"editFile",      ROLE_USER,      OPERATION_CHANGES,    guest_operation, "file_edit"},
	{"readArchive",   ROLE_VIEWER,    0,                    guest_operation, "archive_read"},
	{"writeArchive",  ROLE_USER,      OPERATION_CHANGES,    guest_operation, "archive_write"},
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
