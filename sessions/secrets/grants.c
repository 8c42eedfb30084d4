#include "sessions/secrets/grants.h"

#include "sessions/network/egress.h"
#include "sessions/sandbox.h"
#include "sessions/secrets/authority.h"
#include "sessions/secrets/scope.h"

#include <string.h>

static struct grants grants_of(const struct sandbox *sandbox, const struct target *target)
{
	struct grants grants = {0};
	const json_t *names = json_object_get(sandbox_setting(sandbox, "egress"), "secrets");
	for (size_t i = 0; i < json_array_size(names) && i < GRANTS_MAX; i++) {
		struct error deleted;
		const struct secret *secret = secret_find(
			sandbox->row.tenant, json_string_value(json_array_get(names, i)), &deleted);
		if (secret != NULL &&
		    (target == NULL || scope_has_host(secret->definition, target)))
			grants.secrets[grants.count++] = secret;
	}
	return grants;
}

struct grants grants_find(const char *sandbox_uid, const struct target *target)
{
	const struct sandbox *sandbox = sandbox_find_by_uid(sandbox_uid);
	return sandbox != NULL ? grants_of(sandbox, target) : (struct grants){0};
}

static bool names_secret(const json_t *policy, const char *name)
{
	return json_array_has_text(json_object_get(policy, "secrets"), name);
}

int grants_check(const char *tenant, const json_t *policy, const json_t *earlier, struct error *err)
{
	const json_t *names = json_object_get(policy, "secrets");
	if (json_array_size(names) > GRANTS_MAX)
		return fail(err, E_TOO_LARGE, "egress takes at most %d secrets", GRANTS_MAX);
	size_t index;
	json_t *each;
	json_array_foreach (names, index, each) {
		const char *name = json_string_value(each);
		if (!names_secret(earlier, name) && secret_find(tenant, name, err) == NULL) {
			err->code = E_INVALID;
			return error_wrap(err, "egress.secrets");
		}
	}
	return 0;
}

json_t *grants_describe(const struct sandbox *sandbox)
{
	struct grants grants = grants_of(sandbox, NULL);
	if (grants.count == 0)
		return NULL;
	json_t *env = json_object();
	for (size_t i = 0; i < grants.count; i++) {
		const char *variable = json_get_text(grants.secrets[i]->definition, "env", NULL);
		if (variable != NULL)
			json_object_set_new(
				env, variable,
				json_sprintf("sandbar-placeholder-%s", grants.secrets[i]->name));
	}
	json_t *description = json_copy(authority_describe());
	json_object_set_new(description, "env", env);
	return description;
}

void grants_follow(const char *tenant, const char *name)
{
	for (struct sandbox *each = sandbox_first(); each != NULL; each = sandbox_next(each))
		if (strcmp(each->row.tenant, tenant) == 0 &&
		    names_secret(sandbox_setting(each, "egress"), name))
			egress_apply(each);
}
