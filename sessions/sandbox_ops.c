/* Describing, listing and deleting sandboxes. */
#include "base/clock.h"
#include "sessions/access/authorise.h"
#include "sessions/handlers.h"
#include "sessions/labels.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/network/rules.h"
#include "sessions/sessions.h"

#include <string.h>

static json_t *suspend_modes(const struct sandbox *sandbox)
{
	json_t *modes = json_array();
	for (enum suspend_mode mode = SUSPEND_DISK; mode <= SUSPEND_MEMORY; mode++)
		if (sandbox_can_suspend(sandbox, mode))
			json_array_append_new(modes, json_string(suspend_mode_name(mode)));
	return modes;
}

static json_t *setting_or(const struct sandbox *sandbox, const char *name, json_t *(*empty)(void))
{
	json_t *value = sandbox_setting(sandbox, name);
	return value != NULL ? json_incref(value) : empty();
}

json_t *sandbox_to_json(const struct sandbox *sandbox)
{
	const struct sandbox_row *row = &sandbox->row;
	char created_at[TIME_TEXT_SIZE];
	char expires_at[TIME_TEXT_SIZE];
	bool has_mode = row->state == SANDBOX_SUSPENDING || row->state == SANDBOX_SUSPENDED;
	/* clang-format off */
	return json_pack("{ss ss ss ss? so so so? ss ss so so so so so so so sI so so ss? ss}",
		"id", row->id,
		"uid", row->uid,
		"state", sandbox_state_name(sandbox_shown_state(sandbox)),
		"suspend_mode", has_mode ? suspend_mode_name(row->mode) : NULL,
		"suspend_modes", suspend_modes(sandbox),
		"reason", json_text_or_null(row->reason),
		"progress", box_progress(&sandbox->box),
		"template", settings_template(row->settings),
		"backend", row->backend,
		"image", setting_or(sandbox, "image", json_null),
		"limits", setting_or(sandbox, "limits", json_object),
		"env", setting_or(sandbox, "env", json_object),
		"labels", setting_or(sandbox, "labels", json_object),
		"egress", policy_complete(sandbox_setting(sandbox, "egress")),
		"mounts", setting_or(sandbox, "mounts", json_array),
		"tools", setting_or(sandbox, "tools", json_null),
		"idle_suspend_s", (json_int_t)sandbox_idle_seconds(sandbox),
		"max_ttl_s", setting_or(sandbox, "max_ttl_s", json_null),
		"max_timeout_ms", setting_or(sandbox, "max_timeout_ms", json_null),
		"expires_at", row->expires_at != 0 ? clock_format(row->expires_at, expires_at) : NULL,
		"created_at", clock_format(row->created_at, created_at));
	/* clang-format on */
}

void get_sandbox(struct call *call)
{
	call_succeed(call, sandbox_to_json(call->sandbox));
}

void get_usage(struct call *call)
{
	if (sandbox_takes_work(call->sandbox))
		running_guest_operation(call);
	else
		call_refuse(
			call, E_CONFLICT,
			"sandbox \"%s\" is not running, and asking for its usage does not wake it",
			call->sandbox->row.id);
}

static bool is_selected(const struct sandbox *sandbox, const struct call *call)
{
	return access_sees(&call->caller, sandbox->row.tenant, sandbox->row.uid) &&
	       labels_match(sandbox_setting(sandbox, "labels"),
			    json_get_text(call->args, "label", NULL));
}

static bool is_in_state(const struct sandbox *sandbox, const char *state)
{
	if (state == NULL)
		return sandbox->row.state != SANDBOX_EXPIRED;
	return strcmp(state, "all") == 0 ||
	       strcmp(state, sandbox_state_name(sandbox_shown_state(sandbox))) == 0;
}

static bool refuse_bad_selector(struct call *call)
{
	struct error err;
	if (labels_check_selector(json_get_text(call->args, "label", NULL), &err) == 0)
		return false;
	call_fail(call, &err);
	return true;
}

void list_sandboxes(struct call *call)
{
	if (refuse_bad_selector(call))
		return;
	const char *state = json_get_text(call->args, "state", NULL);
	int64_t after = call_cursor(call, 0);
	json_t *items = json_array();
	for (const struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		if (sandbox->row.key <= after || !is_selected(sandbox, call) ||
		    !is_in_state(sandbox, state))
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

struct sweep {
	size_t pending;
	json_t *deleted;
	struct error failure;
};

static void reply_swept(struct call *call)
{
	struct sweep *sweep = call->state;
	if (sweep->pending > 0) {
		call_wait(call, NULL, reply_swept);
		return;
	}
	auto_json json_t *deleted = sweep->deleted;
	if (sweep->failure.code != E_NONE)
		call_fail(call, &sweep->failure);
	else
		call_succeed(call, json_pack("{s:O}", "deleted", deleted));
}

static void on_one_deleted(void *context, const struct outcome *outcome)
{
	struct call *call = context;
	struct sweep *sweep = call->state;
	if (outcome->err != NULL && outcome->err->code != E_NOT_FOUND)
		sweep->failure = *outcome->err;
	sweep->pending--;
	call_wake(call);
}

/* Each is a call of its own, so that it is authorised and recorded like any delete. */
void delete_sandboxes(struct call *call)
{
	static const struct call_events events = {.done = on_one_deleted};
	if (refuse_bad_selector(call))
		return;
	struct sweep *sweep = call_new_state(call, sizeof *sweep);
	sweep->deleted = json_array();
	for (const struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		if (!is_selected(sandbox, call))
			continue;
		auto_json json_t *args = json_pack("{s:s}", "sandbox", sandbox->row.id);
		call_start(&(struct call_request){.operation = "deleteSandbox",
						  .args = args,
						  .caller = call->caller,
						  .sandbox_uid = sandbox->row.uid},
			   &events, call);
		json_array_append_new(sweep->deleted, json_string(sandbox->row.id));
		sweep->pending++;
	}
	reply_swept(call);
}
