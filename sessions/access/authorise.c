#include "sessions/access/authorise.h"

#include "sessions/access/tenants.h"
#include "sessions/store/access_rows.h"

#include <string.h>

int access_enter_tenant(struct caller *caller, const char *tenant, struct error *err)
{
	/* The server's own tenants begin with "_", which no id does. */
	if (!id_is_valid(tenant))
		return fail(err, E_INVALID, "a tenant's name must match " ID_PATTERN);
	if (caller->role < ROLE_OPERATOR && strcmp(caller->tenant, tenant) != 0)
		return fail(err, E_FORBIDDEN,
			    "this token is for tenant \"%s\", and only an operator names another",
			    caller->tenant);
	text_copy(caller->tenant, sizeof caller->tenant, tenant);
	return 0;
}

bool access_sees(const struct caller *caller, const char *tenant, const char *sandbox_uid)
{
	return strcmp(caller->tenant, tenant) == 0 &&
	       (caller->sandbox_uid[0] == '\0' || strcmp(caller->sandbox_uid, sandbox_uid) == 0);
}

/* An operation that names no sandbox is closed to such a token, unless it is listed here as one
 * that heeds access_sees or has nothing to hide. */
static bool suits_one_sandbox(const struct call *call)
{
	static const char *const open[] = {"health",         "openapi",     "whoAmI",
					   "listSandboxes",  "getSnapshot", "listSnapshots",
					   "deleteSnapshot", "createLogin", "redeemLogin"};
	for (size_t i = 0; i < COUNT(open); i++)
		if (call_is(call, open[i]))
			return true;
	return json_object_get(call->args, "sandbox") != NULL && !call_is(call, "forkSandbox");
}

static void on_token_ended(struct access_watch *watch, const struct error *err)
{
	call_break_off(container_of(watch, struct call, watch), err);
}

int authorise_operation(struct call *call, struct error *err)
{
	struct caller *caller = &call->caller;
	const struct operation *operation = call->operation;
	if (access_watch_start(&call->watch, caller, on_token_ended, err) < 0)
		return -1;
	if (caller->role == ROLE_ANONYMOUS && operation->role != ROLE_ANONYMOUS)
		return fail(err, E_UNAUTHORIZED, "%s needs a token", operation->name);
	if (caller->role < operation->role)
		return fail(err, E_FORBIDDEN,
			    "%s needs the role %s, and this token has the role %s", operation->name,
			    role_name(operation->role), role_name(caller->role));
	if (caller->sandbox_uid[0] != '\0' && !suits_one_sandbox(call))
		return fail(err, E_FORBIDDEN,
			    "this token is limited to sandbox \"%s\", and may not use %s",
			    caller->sandbox, operation->name);
	return access_count_request(caller, operation->name, err);
}

/* Before anything looks at these, since even a refusal could tell what the host has. */
static int check_creation(const struct call *call, struct error *err)
{
	const char *template = json_get_text(call->args, "template", NULL);
	if (json_array_size(json_object_get(call->args, "mounts")) > 0 ||
	    json_object_get(call->args, "tools") != NULL)
		return fail(err, E_FORBIDDEN,
			    "mounts and tools reach the host, so only an operator gives them; ask "
			    "for a template that has them");
	if (template != NULL && !tenant_has_template(call->caller.tenant, template))
		return fail(err, E_FORBIDDEN,
			    "tenant \"%s\" has no template \"%s\"; `sandbar template` lists them",
			    call->caller.tenant, template);
	return 0;
}

int authorise_arguments(struct call *call, struct error *err)
{
	const char *tenant = json_get_text(call->args, "tenant", NULL);
	if (tenant != NULL && access_enter_tenant(&call->caller, tenant, err) < 0)
		return -1;
	if (call->caller.role >= ROLE_OPERATOR)
		return 0;
	const char *name = json_get_text(call->args, "name", "");
	if (call_is(call, "getTemplate") && !tenant_has_template(call->caller.tenant, name))
		return fail(err, E_NOT_FOUND,
			    "there is no template \"%s\"; `sandbar template` lists them", name);
	return call_is(call, "createSandbox") ? check_creation(call, err) : 0;
}
