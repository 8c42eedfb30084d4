#include "sessions/access/reveal.h"

#include "base/log.h"
#include "sessions/access/tenants.h"
#include "sessions/api.h"
#include "sessions/sandbox.h"
#include "sessions/sessions.h"

#include <string.h>

#define ASK_OPERATOR "the server could not run it; an operator finds the cause in the server's log"
/* Of a failure's message, which may be cut short where it is quoted. */
#define QUOTED_LENGTH 32

/* Results. Each of these gives a new reference, or NULL to leave an item out of its list. */

typedef json_t *conceal_fn(const struct caller *caller, json_t *value);

static json_t *conceal_template(const struct caller *caller, json_t *template)
{
	static const char *const shown[] = {
		"name",           "backend",        "env",         "labels", "limits",
		"max_limits",     "egress",         "max_egress",  "ttl_s",  "max_ttl_s",
		"max_timeout_ms", "idle_suspend_s", "record_input"};
	if (!tenant_has_template(caller->tenant, json_get_text(template, "name", "")))
		return NULL;
	json_t *result = json_object();
	for (size_t i = 0; i < COUNT(shown); i++)
		if (json_object_get(template, shown[i]) != NULL)
			json_object_set(result, shown[i], json_object_get(template, shown[i]));
	return result;
}

static bool has_path(const json_t *object, const char *name)
{
	return strchr(json_get_text(object, name, ""), '/') != NULL;
}

static json_t *conceal_sandbox(const struct caller *caller, json_t *sandbox)
{
	json_t *result = json_copy(sandbox);
	json_t *mounts = json_deep_copy(json_object_get(sandbox, "mounts"));
	size_t index;
	json_t *mount;
	json_array_foreach (mounts, index, mount)
		if (json_object_get(mount, "target") != NULL)
			json_object_set(mount, "source", json_object_get(mount, "target"));
	json_object_set_new(result, "mounts", mounts);
	if (has_path(sandbox, "image"))
		json_object_set_new(result, "image", json_null());
	if (has_path(sandbox, "progress"))
		json_object_set_new(result, "progress", json_null());
	if (has_path(sandbox, "reason") || json_text_is(sandbox, "state", "failed"))
		json_object_set_new(result, "reason", json_string(ASK_OPERATOR));
	return result;
}

static json_t *conceal_list(const struct caller *caller, json_t *list, conceal_fn *conceal)
{
	json_t *items = json_array();
	size_t index;
	json_t *item;
	json_array_foreach (json_object_get(list, "items"), index, item) {
		json_t *shown = conceal(caller, item);
		if (shown != NULL)
			json_array_append_new(items, shown);
	}
	json_t *result = json_copy(list);
	json_object_set_new(result, "items", items);
	return result;
}

/* By the schema of the reply, so that a new operation is covered from the start. */
static json_t *conceal_result(const struct call *call, json_t *result)
{
	static const struct {
		const char *one;
		const char *list;
		conceal_fn *conceal;
	} kinds[] = {{"Sandbox", "SandboxList", conceal_sandbox},
		     {"Template", "TemplateList", conceal_template}};
	const json_t *schema = api_find(call->operation->name)->reply_schema;
	for (size_t i = 0; i < COUNT(kinds); i++) {
		if (schema == api_schema(kinds[i].one))
			return kinds[i].conceal(&call->caller, result);
		if (schema == api_schema(kinds[i].list))
			return conceal_list(&call->caller, result, kinds[i].conceal);
	}
	return json_incref(result);
}

/* Errors */

/* A backend's failure names files and machines, unless it is only about what was asked for. */
static bool quotes_failure(const struct error *err, const struct sandbox *sandbox)
{
	if (sandbox == NULL || sandbox->failure.message[0] == '\0' ||
	    memmem(err->message, strlen(err->message), sandbox->failure.message,
		   strnlen(sandbox->failure.message, QUOTED_LENGTH)) == NULL)
		return false;
	return (err->code != E_INVALID && err->code != E_UNSUPPORTED) ||
	       strchr(err->message, '/') != NULL;
}

static void conceal_error(const struct call *call, struct error *err)
{
	if (quotes_failure(err, call->sandbox)) {
		fail(err, err->code, "sandbox \"%s\": " ASK_OPERATOR, call->sandbox->row.id);
	} else if (err->code >= E_INTERNAL &&
		   strstr(err->message, sessions_settings->backend.state_dir) != NULL) {
		log_warn("call_failed", "operation", call->operation->name, "error", err->message);
		fail(err, err->code, ASK_OPERATOR);
	}
}

void reveal_outcome(const struct call *call, const struct outcome *outcome)
{
	struct outcome shown = *outcome;
	struct error err;
	auto_json json_t *result = NULL;
	bool conceals = call->caller.role < ROLE_OPERATOR && call->operation != NULL;
	if (outcome->err != NULL && conceals) {
		err = *outcome->err;
		conceal_error(call, &err);
		shown.err = &err;
	} else if (outcome->result != NULL && call->shown_once != NULL) {
		result = json_copy(outcome->result);
		json_object_update(result, call->shown_once);
	} else if (outcome->result != NULL && conceals) {
		result = conceal_result(call, outcome->result);
	} else {
		result = json_incref(outcome->result);
	}
	shown.result = result;
	call->events->done(call->context, &shown);
}
