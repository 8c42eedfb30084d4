#include "sessions/access/bounds.h"

#include "backends/limits/limits.h"
#include "base/clock.h"
#include "sessions/access/tenants.h"
#include "sessions/network/rules.h"
#include "sessions/templates/templates.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

static const char *const limit_names[] = {"memory_mb", "cpus", "pids", "disk_mb"};

static const json_t *member(const json_t *settings, const char *group, const char *name)
{
	return json_object_get(json_object_get(settings, group), name);
}

int bounds_check_template(const json_t *template, struct error *err)
{
	for (size_t i = 0; i < COUNT(limit_names); i++) {
		const json_t *usual = member(template, "limits", limit_names[i]);
		const json_t *most = member(template, "max_limits", limit_names[i]);
		if (most != NULL &&
		    (usual == NULL || json_number_value(usual) > json_number_value(most)))
			return fail(
				err, E_INVALID,
				"max_limits.%s needs limits.%s, no higher, for those who ask for "
				"none",
				limit_names[i], limit_names[i]);
	}
	if (policy_check(json_object_get(template, "max_egress"), err) < 0)
		return error_wrap(err, "max_egress");
	return 0;
}

/* Limits */

/* For a limit that the template leaves out. Asking for one mostly tightens it, but a machine that
 * has a size of its own would grow. */
static double implied_bound(const json_t *template, const char *name)
{
	const char *backend = json_get_text(template, "backend", "");
	if (strcmp(name, "pids") == 0)
		return PIDS_DEFAULT;
	if (strcmp(backend, "kubernetes") == 0 && strcmp(name, "disk_mb") == 0)
		return 0;
	return strcmp(backend, "qemu") == 0 || strcmp(backend, "plugin") == 0 ? 0 : INFINITY;
}

static int check_limit(const json_t *template, const json_t *settings, const char *name,
		       struct error *err)
{
	const json_t *asked = member(settings, "limits", name);
	const json_t *given = member(template, "max_limits", name);
	given = given != NULL ? given : member(template, "limits", name);
	double most = given != NULL ? json_number_value(given) : implied_bound(template, name);
	if (asked != NULL ? json_number_value(asked) <= most : given == NULL)
		return 0;
	if (most == 0)
		return fail(err, E_FORBIDDEN,
			    "its template does not offer limits.%s; an operator can give it "
			    "max_limits",
			    name);
	return fail(
		err, E_FORBIDDEN,
		"its template allows limits.%s up to %.15g; ask for no more, or ask an operator "
		"to raise its max_limits",
		name, most);
}

/* Egress */

static bool is_granted(const json_t *policy, const char *list, const json_t *entry)
{
	if (strcmp(list, "allow") == 0)
		return policy_covers(policy, json_string_value(entry));
	size_t index;
	const json_t *each;
	json_array_foreach (json_object_get(policy, list), index, each)
		if (json_equal(each, entry))
			return true;
	return false;
}

/* `present` and `template` may each be NULL. */
static int check_list(const json_t *policy, const char *list, const json_t *present,
		      const json_t *template, const char *advice, struct error *err)
{
	size_t index;
	const json_t *entry;
	json_array_foreach (json_object_get(policy, list), index, entry) {
		if (is_granted(present, list, entry) ||
		    is_granted(json_object_get(template, "egress"), list, entry) ||
		    is_granted(json_object_get(template, "max_egress"), list, entry))
			continue;
		auto_free char *text = json_dumps(entry, JSON_ENCODE_ANY);
		return fail(err, E_FORBIDDEN, "egress.%s may not have %.280s: %s", list, text,
			    advice);
	}
	return 0;
}

/* Secrets are the tenant's own, and their hosts must be allowed too, so they need no bound. */
static int check_egress(const json_t *policy, const json_t *present, const json_t *template,
			struct error *err)
{
	static const char advice[] = "its template does not grant that; an operator can add it to "
				     "the sandbox, or to the "
				     "template's max_egress";
	if (check_list(policy, "allow", present, template, advice, err) < 0)
		return -1;
	return check_list(policy, "forward", present, template, advice, err);
}

/* A new sandbox */

static const json_t *template_of(const json_t *settings, struct error *err)
{
	return template_find(settings_template(settings), err);
}

static bool is_empty(const json_t *value)
{
	return !json_is_string(value) && json_array_size(value) + json_object_size(value) == 0;
}

static int check_boundary(const json_t *template, const json_t *settings, struct error *err)
{
	static const struct {
		const char *name;
		bool none_is_safe;
	} parts[] = {{"backend", false}, {"options", false}, {"mounts", true}, {"tools", true}};
	for (size_t i = 0; i < COUNT(parts); i++) {
		const json_t *ours = json_object_get(settings, parts[i].name);
		const json_t *granted = json_object_get(template, parts[i].name);
		if (json_equal(ours, granted) ||
		    (is_empty(ours) && (parts[i].none_is_safe || is_empty(granted))))
			continue;
		return fail(err, E_FORBIDDEN,
			    "the original differs from its template in its %s, so only an operator "
			    "can make a sandbox from it",
			    parts[i].name);
	}
	return 0;
}

int bounds_apply_to_new(const struct caller *caller, json_t *settings, struct error *err)
{
	static const char *const controls[] = {"max_ttl_s", "max_timeout_ms", "record_input"};
	if (caller->role >= ROLE_OPERATOR)
		return 0;
	const char *name = settings_template(settings);
	if (!tenant_has_template(caller->tenant, name))
		return fail(err, E_FORBIDDEN,
			    "the original has the template \"%s\", which tenant \"%s\" may not use",
			    name, caller->tenant);
	const json_t *template = template_of(settings, err);
	if (template == NULL || check_boundary(template, settings, err) < 0)
		return -1;
	for (size_t i = 0; i < COUNT(limit_names); i++)
		if (check_limit(template, settings, limit_names[i], err) < 0)
			return -1;
	for (size_t i = 0; i < COUNT(controls); i++)
		if (json_object_get(template, controls[i]) != NULL)
			json_object_set(settings, controls[i],
					json_object_get(template, controls[i]));
	/* The original's may be beyond that, and would make each later change invalid. */
	int64_t longest = json_get_int(settings, "max_ttl_s", 0);
	int64_t ttl_s = json_get_int(settings, "ttl_s", longest);
	if (longest != 0 && (ttl_s == 0 || ttl_s > longest))
		json_object_del(settings, "ttl_s");
	return check_egress(json_object_get(settings, "egress"), NULL, template, err);
}

/* A change */

/* Such a token may be in the hands of the agent that these settings confine. */
static int check_only_tightens(const struct sandbox *sandbox, const json_t *changes,
			       struct error *err)
{
	static const char advice[] = "a token that is limited to a sandbox can only take away";
	const char *list;
	json_t *entries;
	json_t *policy = json_object_get(changes, "egress");
	json_object_foreach (policy, list, entries)
		if (check_list(policy, list, sandbox_setting(sandbox, "egress"), NULL, advice,
			       err) < 0)
			return -1;
	int64_t ttl_s = json_get_int(changes, "ttl_s", -1);
	int64_t expires_at = sandbox->row.expires_at;
	if (ttl_s >= 0 && expires_at != 0 &&
	    (ttl_s == 0 || clock_wall_ms() + 1000 * ttl_s > expires_at))
		return fail(err, E_FORBIDDEN,
			    "a token that is limited to a sandbox can only shorten its life");
	return 0;
}

/* The template's max_ttl_s may be newer than the sandbox's own. */
static int check_expiry(const struct sandbox *sandbox, const json_t *changes,
			const json_t *template, struct error *err)
{
	const struct sandbox_row *row = &sandbox->row;
	int64_t longest = json_get_int(template, "max_ttl_s", 0);
	if (longest == 0 || row->expires_at == 0 || json_object_get(changes, "ttl_s") == NULL)
		return 0;
	auto_json json_t *changed = sandbox_present_settings(sandbox);
	json_object_update(changed, (json_t *)changes);
	int64_t asked = sandbox_expiry(changed, row->created_at, clock_wall_ms());
	if (asked != 0 && asked <= MAX(row->expires_at, row->created_at + 1000 * longest))
		return 0;
	return fail(
		err, E_FORBIDDEN,
		"its template now has a max_ttl_s of %lld, counted from the sandbox's creation; "
		"ask for a shorter ttl_s, or ask an operator",
		(long long)longest);
}

int bounds_check_change(const struct caller *caller, const struct sandbox *sandbox,
			const json_t *changes, struct error *err)
{
	if (caller->role >= ROLE_OPERATOR)
		return 0;
	if (caller->sandbox_uid[0] != '\0')
		return check_only_tightens(sandbox, changes, err);
	/* A template that is gone grants nothing. */
	const json_t *template = template_of(sandbox->row.settings, &(struct error){0});
	if (check_expiry(sandbox, changes, template, err) < 0)
		return -1;
	return check_egress(json_object_get(changes, "egress"), sandbox_setting(sandbox, "egress"),
			    template, err);
}
