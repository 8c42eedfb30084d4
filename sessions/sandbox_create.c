/* Creating a sandbox: from a template, from a snapshot, or as a fork of another. */
#include "sessions/access/bounds.h"
#include "sessions/access/quotas.h"
#include "sessions/access/tenants.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/secrets/grants.h"
#include "sessions/sessions.h"
#include "sessions/templates/claim.h"
#include "sessions/templates/pool.h"
#include "sessions/templates/setup.h"
#include "sessions/templates/templates.h"

#include <string.h>

struct creation {
	bool failed;
	struct error err;
};

/* A sandbox that never ran is removed, since its caller may not even know its id. */
static void await_first_boot(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	struct error err;
	if (sandbox->failures > 0) {
		struct creation *creation = call->state;
		if (!creation->failed)
			*creation = (struct creation){.failed = true, .err = sandbox->failure};
		sandbox_delete(sandbox);
		if (sandbox->removed || sandbox->failures > 1 || sessions_are_stopping())
			call_fail(call, &creation->err);
		else
			call_wait(call, &sandbox->waiters, await_first_boot);
	} else if (sandbox_check_reachable(sandbox, &err) < 0) {
		call_fail(call, &err);
	} else if (sandbox->row.state == SANDBOX_STARTING) {
		call_wait(call, &sandbox->waiters, await_first_boot);
	} else {
		call_succeed_created(call, sandbox_to_json(sandbox), true);
	}
}

static void repeat_creation(struct call *call, const json_t *definition)
{
	const struct sandbox_row *row = &call->sandbox->row;
	if (row->state == SANDBOX_DELETING)
		call_refuse(call, E_CONFLICT,
			    "sandbox \"%s\" is still being deleted; try again%s%s", row->id,
			    call->sandbox->failures > 0 ? ". The last failure: " : "",
			    call->sandbox->failure.message);
	else if (row->state == SANDBOX_EXPIRED || call->sandbox->expiring)
		call_refuse(call, E_CONFLICT,
			    "sandbox \"%s\" has expired, and is kept for its logs; delete it, or "
			    "choose another id",
			    row->id);
	else if (!json_equal(definition, row->definition))
		call_refuse(call, E_CONFLICT,
			    "sandbox \"%s\" exists with another definition; delete it, or choose "
			    "another id",
			    row->id);
	else if (row->state == SANDBOX_STARTING)
		sandbox_await_running(call, get_sandbox);
	else
		get_sandbox(call);
}

static void turn_to(struct call *call, struct sandbox *sandbox)
{
	sandbox_retain(sandbox);
	sandbox_release(call->sandbox);
	call->sandbox = sandbox;
}

/* Returns false, and leaves the call alone, if the id that it asks for is free. */
static bool answer_if_taken(struct call *call, const char *id, const json_t *definition)
{
	struct sandbox *existing = sandbox_find(call->caller.tenant, id);
	if (existing == NULL)
		return false;
	turn_to(call, existing);
	repeat_creation(call, definition);
	return true;
}

static int check_room(const struct call *call, struct error *err)
{
	size_t count = sandbox_count() - pools_member_count();
	if (count < sessions_settings->sandboxes_max)
		return quota_check_sandboxes(call->caller.tenant, err);
	return fail(err, E_LIMIT_REACHED, "there are %zu sandboxes (--max-sandboxes); delete one",
		    count);
}

/* Every creation ends here. It starts with what call->snapshot holds, if there is one. */
static void create(struct call *call, const char *id, json_t *definition, json_t *settings)
{
	struct sandbox_plan plan = {call->caller.tenant, id, definition, settings};
	bool is_copy =
		call->snapshot != NULL && strcmp(call->snapshot->row.tenant, plan.tenant) == 0;
	struct error err;
	if (bounds_apply_to_new(&call->caller, settings, &err) < 0 || check_room(call, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	if (!is_copy && claim_warm_sandbox(call, &plan))
		return;
	turn_to(call, sandbox_new(&plan));
	sandbox_begin(call->sandbox, call->snapshot);
	call_new_state(call, sizeof(struct creation));
	await_first_boot(call);
}

/* Returns false if the call has failed, or waits to begin again. */
static bool use_setup(struct call *call, const json_t *settings)
{
	const char *template = settings_template(settings);
	bool has_waited = call->state != NULL;
	if (!has_waited)
		setup_retry(template);
	struct snapshot *snapshot;
	struct error err;
	enum setup_state state = setup_result(template, &snapshot, &err);
	if (state == SETUP_FAILED && call->caller.role < ROLE_OPERATOR) {
		call_refuse(call, err.code, "the setup of template \"%s\" failed; tell an operator",
			    template);
	} else if (state == SETUP_FAILED) {
		call_fail(call, &err);
	} else if (state == SETUP_RUNNING && !call_give_up(call)) {
		call_new_state(call, 1);
		call_wait(call, &setup_waiters, create_sandbox);
	} else if (state == SETUP_READY && snapshot != NULL) {
		call->snapshot = snapshot_use(snapshot);
	}
	return state == SETUP_READY;
}

static json_t *settings_from_snapshot(struct call *call, const json_t *definition,
				      struct error *err)
{
	struct snapshot *snapshot = snapshot_named_by(call, "from_snapshot", err);
	if (snapshot == NULL)
		return NULL;
	const char *template = settings_template(snapshot->row.settings);
	if (strcmp(json_get_text(definition, "template", template), template) != 0) {
		fail(err, E_INVALID, "snapshot \"%s\" has the template \"%s\"; leave template out",
		     snapshot->row.id, template);
		return NULL;
	}
	call->snapshot = snapshot_use(snapshot);
	return settings_merge(snapshot->row.settings, definition, err);
}

static json_t *settings_from_template(const struct call *call, json_t *definition,
				      struct error *err)
{
	auto_json json_t *named =
		json_pack("{s:s}", "template", tenant_default_template(call->caller.tenant));
	json_object_update(named, definition);
	return template_apply(named, err);
}

void create_sandbox(struct call *call)
{
	char id[ID_SIZE];
	call_choose_id(call, "s-", id);
	auto_json json_t *definition = json_copy(call->args);
	json_object_del(definition, "id");
	struct error err;
	if (sandbox_check_reachable(NULL, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	if (answer_if_taken(call, id, definition))
		return;
	auto_json json_t *settings = json_object_get(definition, "from_snapshot") != NULL
					     ? settings_from_snapshot(call, definition, &err)
					     : settings_from_template(call, definition, &err);
	if (settings == NULL || grants_check(call->caller.tenant,
					     json_object_get(definition, "egress"), NULL, &err) < 0)
		call_fail(call, &err);
	else if (call->snapshot != NULL || use_setup(call, settings))
		create(call, id, definition, settings);
}

/* It runs twice: the source is saved in between, and the id may be taken meanwhile. */
void fork_sandbox(struct call *call)
{
	char id[ID_SIZE];
	call_choose_id(call, "s-", id);
	auto_json json_t *definition = json_pack("{s:s}", "fork_of", call->sandbox->row.uid);
	if (answer_if_taken(call, id, definition))
		return;
	struct error err;
	if (call->snapshot != NULL)
		create(call, id, definition, call->snapshot->row.settings);
	else if (check_room(call, &err) < 0)
		call_fail(call, &err);
	else
		snapshot_take(call, "", fork_sandbox);
}
