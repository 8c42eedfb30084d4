#include "base/clock.h"
#include "sessions/handlers.h"
#include "sessions/sandbox.h"
#include "sessions/sessions.h"
#include "sessions/templates/templates.h"

#include <string.h>

struct creation {
	bool failed;
	struct error err;
};

static void reply_existing(struct call *call)
{
	call_succeed(call, sandbox_to_json(call->sandbox));
}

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

static json_t *settings_for(const json_t *definition, struct error *err)
{
	if (sandbox_count() < sessions_settings->sandboxes_max)
		return template_apply(definition, err);
	fail(err, E_LIMIT_REACHED, "there are %zu sandboxes (--max-sandboxes); delete one",
	     sandbox_count());
	return NULL;
}

static void repeat_creation(struct call *call, const json_t *definition)
{
	const struct sandbox_row *row = &call->sandbox->row;
	if (row->state == SANDBOX_DELETING)
		call_refuse(call, E_CONFLICT,
			    "sandbox \"%s\" is still being deleted; try again%s%s", row->id,
			    call->sandbox->failures > 0 ? ". The last failure: " : "",
			    call->sandbox->failure.message);
	else if (!json_equal(definition, row->definition))
		call_refuse(call, E_CONFLICT,
			    "sandbox \"%s\" exists with another definition; delete it, or choose "
			    "another id",
			    row->id);
	else if (row->state == SANDBOX_STARTING)
		sandbox_await_running(call, reply_existing);
	else
		reply_existing(call);
}

void create_sandbox(struct call *call)
{
	struct sandbox_row row = {.created_at = clock_wall_ms()};
	call_choose_id(call, "s-", row.id);
	auto_json json_t *definition = json_copy(call->args);
	json_object_del(definition, "id");

	text_copy(row.tenant, sizeof row.tenant, call->caller.tenant);
	struct sandbox *existing = sandbox_find(row.tenant, row.id);
	if (existing != NULL) {
		call->sandbox = sandbox_retain(existing);
		repeat_creation(call, definition);
		return;
	}
	struct error err;
	row.settings = settings_for(definition, &err);
	if (row.settings == NULL) {
		call_fail(call, &err);
		return;
	}
	id_random(row.uid, "", 20);
	text_copy(row.backend, sizeof row.backend, json_get_text(row.settings, "backend", ""));
	row.definition = json_incref(definition);
	call->sandbox = sandbox_retain(sandbox_add(&row));
	sandbox_begin(call->sandbox);
	call_new_state(call, sizeof(struct creation));
	await_first_boot(call);
}

void get_sandbox(struct call *call)
{
	reply_existing(call);
}

void list_sandboxes(struct call *call)
{
	int64_t after = call_cursor(call, 0);
	json_t *items = json_array();
	for (const struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		if (sandbox->row.key <= after ||
		    strcmp(sandbox->row.tenant, call->caller.tenant) != 0)
			continue;
		if (json_array_size(items) == call_page_size(call)) {
			call_succeed_page(call, items, after);
			return;
		}
		json_array_append_new(items, sandbox_to_json(sandbox));
		after = sandbox->row.key;
	}
	call_succeed_page(call, items, 0);
}

static void await_removal(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	const unsigned *failures_before = call->state;
	if (sandbox->removed)
		call_succeed(call, NULL);
	else if (sandbox->failures != *failures_before)
		call_refuse(call, E_UNAVAILABLE,
			    "sandbox \"%s\" is not deleted yet, and the server keeps trying: %s",
			    sandbox->row.id, sandbox->failure.message);
	else if (sessions_are_stopping())
		call_refuse(call, E_UNAVAILABLE,
			    "the server is shutting down; the next one finishes the delete");
	else
		call_wait(call, &sandbox->waiters, await_removal);
}

void delete_sandbox(struct call *call)
{
	unsigned *failures_before = call_new_state(call, sizeof *failures_before);
	*failures_before = call->sandbox->failures;
	sandbox_delete(call->sandbox);
	await_removal(call);
}
