#include "sessions/templates/templates.h"

#include "sessions/access/bounds.h"
#include "sessions/handlers.h"
#include "sessions/network/rules.h"
#include "sessions/sandbox.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"
#include "sessions/store/template_rows.h"
#include "sessions/templates/pool.h"
#include "sessions/templates/setup.h"

#include <string.h>

#define TEMPLATES_MAX 1000

/* By name. It always has the default, which can be replaced. */
static json_t *templates;

static json_t *built_in(void)
{
	return json_pack("{s:s}", "backend", backends[0]->name);
}

void templates_load(struct db *db)
{
	templates = json_pack("{s:o}", TEMPLATE_DEFAULT, built_in());
	template_rows_read(db, templates);
}

static void review(const char *name, bool is_set_again)
{
	if (sessions_are_stopping())
		return;
	setup_review(name, json_object_get(templates, name), is_set_again);
	pool_review(name, json_object_get(templates, name));
}

void templates_start(void)
{
	const char *name;
	json_t *template;
	json_object_foreach (templates, name, template)
		review(name, false);
	setups_delete_strays();
}

void templates_stop(void)
{
	pools_stop();
	setups_stop();
}

const json_t *template_find(const char *name, struct error *err)
{
	const json_t *template = json_object_get(templates, name);
	if (template == NULL)
		fail(err, E_NOT_FOUND, "there is no template \"%s\"; `sandbar template` lists them",
		     name);
	return template;
}

static int check(const json_t *settings, struct error *err)
{
	const char *name = json_get_text(settings, "backend", "");
	const struct backend *backend = backend_find(name);
	if (backend == NULL)
		return fail(err, E_INVALID,
			    "there is no backend \"%.64s\"; `sandbar doctor` lists them", name);
	if (backend->check(settings, err) < 0)
		return error_wrap(err, "the %s backend", name);
	if (policy_check(json_object_get(settings, "setup_egress"), err) < 0)
		return error_wrap(err, "setup_egress");
	return sandbox_check_settings(settings, err);
}

json_t *template_settings(const json_t *template)
{
	json_t *settings = json_deep_copy(template);
	json_object_del(settings, "setup");
	json_object_del(settings, "setup_egress");
	json_object_del(settings, "warm");
	return settings;
}

static const char *target_of(const json_t *mount)
{
	return json_get_text(mount, "target", json_get_text(mount, "source", ""));
}

static void add_mounts(json_t *mounts, json_t *more)
{
	size_t index;
	const json_t *mount;
	json_array_foreach (more, index, mount)
		for (size_t i = json_array_size(mounts); i-- > 0;)
			if (strcmp(target_of(json_array_get(mounts, i)), target_of(mount)) == 0)
				json_array_remove(mounts, i);
	json_array_extend(mounts, more);
}

json_t *settings_merge(const json_t *defaults, const json_t *definition, struct error *err)
{
	auto_json json_t *settings = template_settings(defaults);
	const char *name;
	json_t *value;
	json_object_foreach ((json_t *)definition, name, value) {
		json_t *base = json_object_get(settings, name);
		if (json_is_array(base))
			add_mounts(base, value);
		else if (json_is_object(base) && strcmp(name, "egress") != 0)
			json_object_update(base, value);
		else
			json_object_set(settings, name, value);
	}
	return check(settings, err) < 0 ? NULL : json_incref(settings);
}

json_t *template_apply(const json_t *definition, struct error *err)
{
	const json_t *template = template_find(settings_template(definition), err);
	return template == NULL ? NULL : settings_merge(template, definition, err);
}

static json_t *status_of(const char *name, const json_t *template)
{
	static const char *const state_names[] = {
		[SETUP_READY] = "ready", [SETUP_RUNNING] = "running", [SETUP_FAILED] = "failed"};
	json_t *status = json_object();
	struct snapshot *snapshot;
	struct error err;
	enum setup_state state = setup_result(name, &snapshot, &err);
	if (json_array_size(json_object_get(template, "setup")) > 0)
		json_object_set_new(status, "setup", json_string(state_names[state]));
	if (state == SETUP_FAILED)
		json_object_set_new(status, "setup_error", json_from_text(err.message));
	pool_describe(name, status);
	return status;
}

static json_t *template_to_json(const char *name, const json_t *template)
{
	json_t *result = json_pack("{s:s}", "name", name);
	json_object_update(result, (json_t *)template);
	auto_json json_t *status = status_of(name, template);
	if (json_object_size(status) > 0)
		json_object_set(result, "status", status);
	return result;
}

void get_template(struct call *call)
{
	const char *name = json_get_text(call->args, "name", "");
	struct error err;
	const json_t *template = template_find(name, &err);
	if (template != NULL)
		call_succeed(call, template_to_json(name, template));
	else
		call_fail(call, &err);
}

void list_templates(struct call *call)
{
	json_t *items = json_array();
	const char *name;
	json_t *template;
	json_object_foreach (templates, name, template)
		json_array_append_new(items, template_to_json(name, template));
	call_succeed_page(call, items, 0);
}

struct change {
	const char *name;
	json_t *template; /* NULL to delete it */
	char *text;
};

static void write_change(struct db *db, void *context)
{
	const struct change *change = ((struct call *)context)->state;
	template_row_set(db, change->name, change->text);
}

static void on_change_written(void *context, const struct error *err)
{
	struct call *call = context;
	const struct change *change = call->state;
	auto_json json_t *template = change->template;
	bool is_new = json_object_get(templates, change->name) == NULL;
	free(change->text);
	if (err != NULL) {
		call_fail(call, err);
	} else if (template != NULL) {
		json_object_set(templates, change->name, template);
		review(change->name, true);
		call_succeed_created(call, template_to_json(change->name, template), is_new);
	} else {
		if (strcmp(change->name, TEMPLATE_DEFAULT) == 0)
			json_object_set_new(templates, TEMPLATE_DEFAULT, built_in());
		else
			json_object_del(templates, change->name);
		review(change->name, true);
		call_succeed(call, NULL);
	}
}

static void store_change(struct call *call, json_t *template)
{
	struct change *change = call_new_state(call, sizeof *change);
	change->name = json_get_text(call->args, "name", "");
	change->template = json_incref(template);
	change->text = template == NULL ? NULL : json_dumps(template, JSON_COMPACT);
	store_write(write_change, on_change_written, call);
}

void put_template(struct call *call)
{
	auto_json json_t *template = json_copy(call->args);
	json_object_del(template, "name");
	json_object_del(template, "status");
	bool is_new = json_object_get(templates, json_get_text(call->args, "name", "")) == NULL;
	struct error err;
	if (check(template, &err) < 0 || bounds_check_template(template, &err) < 0)
		call_fail(call, &err);
	else if (is_new && json_object_size(templates) >= TEMPLATES_MAX)
		call_refuse(call, E_LIMIT_REACHED, "there are %d templates; delete one",
			    TEMPLATES_MAX);
	else
		store_change(call, template);
}

void delete_template(struct call *call)
{
	struct error err;
	if (template_find(json_get_text(call->args, "name", ""), &err) == NULL)
		call_fail(call, &err);
	else
		store_change(call, NULL);
}
