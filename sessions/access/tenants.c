#include "sessions/access/tenants.h"

#include "sessions/access/tokens.h"
#include "sessions/lifecycle/snapshot.h"

#include <string.h>

static struct map tenants;
static json_t *set_up; /* their names, as keys */

void tenants_load(struct db *db)
{
	set_up = json_object();
	tenant_rows_each(db, tenant_set);
}

struct tenant *tenant_find(const char *name)
{
	return map_get(&tenants, TEXT_KEY(name));
}

void tenant_set(const char *name, json_t *settings)
{
	struct tenant *tenant = tenant_find(name);
	if (tenant != NULL)
		json_decref(tenant->settings);
	free(tenant);
	map_remove(&tenants, TEXT_KEY(name));
	json_object_del(set_up, name);
	if (settings == NULL)
		return;
	tenant = mem_alloc(sizeof *tenant);
	tenant->settings = settings;
	map_put(&tenants, TEXT_KEY(name), tenant);
	json_object_set_new(set_up, name, json_null());
}

json_t *tenant_names(void)
{
	json_t *names = json_pack("{s:n}", TENANT_DEFAULT);
	json_object_update(names, set_up);
	for (const struct token *token = token_first(); token != NULL; token = token_next(token))
		json_object_set_new(names, token->row.caller.tenant, json_null());
	for (const struct sandbox *each = sandbox_first(); each != NULL; each = sandbox_next(each))
		if (id_is_valid(each->row.tenant))
			json_object_set_new(names, each->row.tenant, json_null());
	for (const struct snapshot *each = snapshot_first(); each != NULL;
	     each = snapshot_next(each))
		if (id_is_valid(each->row.tenant))
			json_object_set_new(names, each->row.tenant, json_null());
	return names;
}

static const json_t *settings_of(const char *name)
{
	const struct tenant *tenant = tenant_find(name);
	return tenant != NULL ? tenant->settings : NULL;
}

const char *tenant_default_template(const char *name)
{
	return json_get_text(settings_of(name), "default_template", TEMPLATE_DEFAULT);
}

bool tenant_has_template(const char *name, const char *template)
{
	return json_array_has_text(json_object_get(settings_of(name), "templates"), template) ||
	       strcmp(tenant_default_template(name), template) == 0;
}

int64_t tenant_quota(const char *name, const char *quota)
{
	return json_get_int(json_object_get(settings_of(name), "quotas"), quota, -1);
}

size_t tenant_token_count(const char *name)
{
	size_t count = 0;
	for (const struct token *token = token_first(); token != NULL; token = token_next(token))
		count += strcmp(token->row.caller.tenant, name) == 0;
	return count;
}

size_t tenant_sandbox_count(const char *name)
{
	size_t count = 0;
	for (const struct sandbox *each = sandbox_first(); each != NULL; each = sandbox_next(each))
		count += strcmp(each->row.tenant, name) == 0 && each->row.state != SANDBOX_EXPIRED;
	return count;
}

size_t tenant_snapshot_count(const char *name)
{
	size_t count = 0;
	for (const struct snapshot *each = snapshot_first(); each != NULL;
	     each = snapshot_next(each))
		count += strcmp(each->row.tenant, name) == 0 && each->row.id[0] != '\0' &&
			 !each->doomed;
	return count;
}
