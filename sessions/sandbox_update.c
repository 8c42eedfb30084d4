/* Changing a sandbox's settings. Changes are kept apart from its definition, which a repeated
 * create is compared with. */
#include "sessions/access/bounds.h"
#include "sessions/handlers.h"
#include "sessions/network/egress.h"
#include "sessions/sandbox.h"
#include "sessions/secrets/grants.h"
#include "sessions/store/store.h"
#include "sessions/wall_clock.h"

#include <string.h>

struct update {
	char *changes;
	int64_t expires_at;
};

static void write_changes(struct db *db, void *context)
{
	struct call *call = context;
	const struct update *update = call->state;
	sandbox_row_set_changes(db, call->sandbox->row.key, update->changes, update->expires_at);
}

static void on_changes_written(void *context, const struct error *err)
{
	struct call *call = context;
	free(((struct update *)call->state)->changes);
	if (err != NULL)
		call_refuse(call, err->code, "the change holds only until the server restarts: %s",
			    err->message);
	else
		call_succeed(call, sandbox_to_json(call->sandbox));
}

/* It takes effect before it is stored, so that a host can be shut out even on a full disk. */
static void change_settings(struct call *call, json_t *settings)
{
	struct sandbox *sandbox = call->sandbox;
	struct error err;
	int64_t now = wall_clock_now();
	auto_json json_t *changed = sandbox_present_settings(sandbox);
	json_object_update(changed, settings);
	if (sandbox_check_alive(sandbox, &err) < 0 || sandbox_check_settings(changed, &err) < 0 ||
	    bounds_check_change(&call->caller, sandbox, settings, &err) < 0 ||
	    grants_check(sandbox->row.tenant, json_object_get(settings, "egress"),
			 sandbox_setting(sandbox, "egress"), &err) < 0) {
		call_fail(call, &err);
		return;
	}
	if (sandbox->row.key == 0) {
		call_refuse(call, E_UNAVAILABLE, "sandbox \"%s\" is still being created; try again",
			    sandbox->row.id);
		return;
	}
	if (sandbox->row.changes == NULL)
		sandbox->row.changes = json_object();
	json_object_update(sandbox->row.changes, settings);
	if (json_object_get(settings, "egress") != NULL)
		egress_apply(sandbox);
	if (json_object_get(settings, "ttl_s") != NULL)
		sandbox->row.expires_at = sandbox_expiry(changed, sandbox->row.created_at, now);
	struct update *update = call_new_state(call, sizeof *update);
	*update = (struct update){json_dumps(sandbox->row.changes, JSON_COMPACT),
				  sandbox->row.expires_at};
	store_write(write_changes, on_changes_written, call);
}

void update_sandbox(struct call *call)
{
	auto_json json_t *settings = json_copy(call->args);
	json_object_del(settings, "sandbox");
	change_settings(call, settings);
}

/* Forwards are the same if they have the same port. */
static bool is_same_entry(const json_t *one, const json_t *other)
{
	return json_is_object(one)
		       ? json_equal(json_object_get(one, "port"), json_object_get(other, "port"))
		       : json_equal(one, other);
}

static bool remove_entry(json_t *list, const json_t *entry)
{
	size_t size = json_array_size(list);
	for (size_t i = size; i-- > 0;)
		if (is_same_entry(json_array_get(list, i), entry))
			json_array_remove(list, i);
	return json_array_size(list) < size;
}

static int edit_list(json_t *policy, const char *name, const json_t *args, struct error *err)
{
	json_t *list = json_object_get(policy, name);
	size_t index;
	json_t *entry;
	json_array_foreach (json_object_get(json_object_get(args, "remove"), name), index, entry) {
		if (remove_entry(list, entry))
			continue;
		auto_free char *text = json_dumps(entry, JSON_ENCODE_ANY);
		return fail(err, E_NOT_FOUND,
			    "egress.%s has no %.300s; write it as the sandbox lists it", name,
			    text);
	}
	json_array_foreach (json_object_get(json_object_get(args, "add"), name), index, entry) {
		remove_entry(list, entry);
		json_array_append(list, entry);
	}
	return 0;
}

void change_egress(struct call *call)
{
	auto_json json_t *present = policy_complete(sandbox_setting(call->sandbox, "egress"));
	auto_json json_t *settings = json_pack("{s:o}", "egress", json_deep_copy(present));
	json_t *policy = json_object_get(settings, "egress");
	struct error err;
	if (edit_list(policy, "allow", call->args, &err) < 0 ||
	    edit_list(policy, "forward", call->args, &err) < 0 ||
	    edit_list(policy, "secrets", call->args, &err) < 0)
		call_fail(call, &err);
	else
		change_settings(call, settings);
}
