#include "sessions/access/tenants.h"
#include "sessions/handlers.h"
#include "sessions/sandbox.h"
#include "sessions/secrets/secrets.h"
#include "sessions/store/access_rows.h"
#include "sessions/store/store.h"
#include "sessions/templates/templates.h"

#include <string.h>

static const char *name_of(const struct call *call)
{
	return json_get_text(call->args, "name", "");
}

static json_t *tenant_to_json(const char *name)
{
	const struct tenant *tenant = tenant_find(name);
	const char *template = tenant_default_template(name);
	json_t *result = json_pack("{s:s, s:s, s:[s], s:{}}", "name", name, "default_template",
				   template, "templates", template, "quotas");
	if (tenant != NULL)
		json_object_update(result, tenant->settings);
	json_object_set_new(result, "usage",
			    json_pack("{s:I, s:I, s:I}", "sandboxes",
				      (json_int_t)tenant_sandbox_count(name), "snapshots",
				      (json_int_t)tenant_snapshot_count(name), "tokens",
				      (json_int_t)tenant_token_count(name)));
	return result;
}

void list_tenants(struct call *call)
{
	auto_json json_t *names = tenant_names();
	json_t *items = json_array();
	const char *name;
	json_t *unused;
	json_object_foreach (names, name, unused)
		json_array_append_new(items, tenant_to_json(name));
	call_succeed_page(call, items, 0);
}

static int check_exists(const struct call *call, struct error *err)
{
	auto_json json_t *names = tenant_names();
	if (call->caller.role >= ROLE_OPERATOR ? json_object_get(names, name_of(call)) != NULL
					       : strcmp(call->caller.tenant, name_of(call)) == 0)
		return 0;
	return fail(err, E_NOT_FOUND, "there is no tenant \"%s\"", name_of(call));
}

struct measure {
	const char *name;
	int64_t log_bytes;
};

static void measure_logs(struct db *db, void *context)
{
	struct measure *measure = ((struct call *)context)->state;
	measure->log_bytes = tenant_log_bytes(db, measure->name);
}

static void on_measured(void *context, const struct error *err)
{
	struct call *call = context;
	const struct measure *measure = call->state;
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	json_t *result = tenant_to_json(measure->name);
	json_object_set_new(json_object_get(result, "usage"), "log_bytes",
			    json_integer(measure->log_bytes));
	call_succeed(call, result);
}

void get_tenant(struct call *call)
{
	struct error err;
	if (check_exists(call, &err) < 0) {
		call_fail(call, &err);
		return;
	}
	struct measure *measure = call_new_state(call, sizeof *measure);
	measure->name = name_of(call);
	store_read(measure_logs, on_measured, call);
}

struct change {
	const char *name;
	json_t *settings; /* NULL to delete it */
	char *text;
};

static void write_change(struct db *db, void *context)
{
	const struct change *change = ((struct call *)context)->state;
	tenant_row_set(db, change->name, change->text);
}

static void on_change_written(void *context, const struct error *err)
{
	struct call *call = context;
	const struct change *change = call->state;
	auto_json json_t *settings = change->settings;
	bool is_new = tenant_find(change->name) == NULL;
	free(change->text);
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	tenant_set(change->name, json_incref(settings));
	call_succeed_created(call, settings != NULL ? tenant_to_json(change->name) : NULL,
			     is_new && settings != NULL);
}

static void store_change(struct call *call, json_t *settings)
{
	struct change *change = call_new_state(call, sizeof *change);
	change->name = name_of(call);
	change->settings = json_incref(settings);
	change->text = settings == NULL ? NULL : json_dumps(settings, JSON_COMPACT);
	store_write(write_change, on_change_written, call);
}

/* The default template is the first that is listed, unless it is given; and it is always listed. */
static int complete_templates(json_t *settings, struct error *err)
{
	const json_t *listed = json_object_get(settings, "templates");
	json_t *fallback = json_array_get(listed, 0);
	if (json_object_get(settings, "default_template") == NULL && fallback != NULL)
		json_object_set(settings, "default_template", fallback);
	const char *chosen = json_get_text(settings, "default_template", NULL);
	size_t index;
	const json_t *each;
	json_array_foreach (listed, index, each)
		if (template_find(json_string_value(each), err) == NULL)
			return -1;
	if (listed != NULL && !json_array_has_text(listed, chosen))
		return fail(err, E_INVALID, "default_template must be one of templates");
	return chosen != NULL && template_find(chosen, err) == NULL ? -1 : 0;
}

void put_tenant(struct call *call)
{
	auto_json json_t *settings = json_copy(call->args);
	json_object_del(settings, "name");
	struct error err;
	if (complete_templates(settings, &err) < 0)
		call_fail(call, &err);
	else
		store_change(call, settings);
}

/* Those that have expired too, since they keep their logs. */
static size_t count_all_sandboxes(const char *name)
{
	size_t count = 0;
	for (const struct sandbox *each = sandbox_first(); each != NULL; each = sandbox_next(each))
		count += strcmp(each->row.tenant, name) == 0;
	return count;
}

/* What it still had would fall back to the defaults, which have no quota, and its secrets
 * would serve whoever gets the name next. */
void delete_tenant(struct call *call)
{
	const char *name = name_of(call);
	size_t tokens = tenant_token_count(name);
	size_t sandboxes = count_all_sandboxes(name);
	size_t snapshots = tenant_snapshot_count(name);
	size_t secrets = secret_count(name);
	struct error err;
	if (check_exists(call, &err) < 0)
		call_fail(call, &err);
	else if (tokens + sandboxes + snapshots + secrets > 0)
		call_refuse(call, E_CONFLICT,
			    "tenant \"%s\" has %zu tokens, %zu sandboxes, %zu snapshots and %zu "
			    "secrets; remove those first",
			    name, tokens, sandboxes, snapshots, secrets);
	else
		store_change(call, NULL);
}
