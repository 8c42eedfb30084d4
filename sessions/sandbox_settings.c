/* A sandbox's settings: its definition over its template's, and later changes over those. */
#include "sessions/network/rules.h"
#include "sessions/process.h"
#include "sessions/sandbox.h"

#include <sys/param.h>

#define SETTINGS_BYTES_MAX MIB
#define IDLE_SUSPEND_DEFAULT_S 300

const char *settings_template(const json_t *settings)
{
	return json_get_text(settings, "template", TEMPLATE_DEFAULT);
}

json_t *sandbox_setting(const struct sandbox *sandbox, const char *name)
{
	json_t *changed = json_object_get(sandbox->row.changes, name);
	return changed != NULL ? changed : json_object_get(sandbox->row.settings, name);
}

json_t *sandbox_present_settings(const struct sandbox *sandbox)
{
	json_t *settings = json_copy(sandbox->row.settings);
	json_object_update(settings, sandbox->row.changes);
	return settings;
}

int64_t sandbox_idle_seconds(const struct sandbox *sandbox)
{
	const json_t *seconds = sandbox_setting(sandbox, "idle_suspend_s");
	return seconds != NULL ? json_integer_value(seconds) : IDLE_SUSPEND_DEFAULT_S;
}

int64_t sandbox_expiry(const json_t *settings, int64_t created_at, int64_t now)
{
	int64_t ttl = json_get_int(settings, "ttl_s", 0);
	int64_t longest = json_get_int(settings, "max_ttl_s", 0);
	int64_t expiry = MIN(ttl == 0 ? INT64_MAX : now + ttl * 1000,
			     longest == 0 ? INT64_MAX : created_at + longest * 1000);
	return expiry == INT64_MAX ? 0 : expiry;
}

int sandbox_check_settings(const json_t *settings, struct error *err)
{
	if (json_text_length(settings) > SETTINGS_BYTES_MAX)
		return fail(err, E_TOO_LARGE,
			    "a sandbox's env and labels may take 1 MiB; put more in a file");
	int64_t longest = json_get_int(settings, "max_ttl_s", 0);
	int64_t ttl = json_get_int(settings, "ttl_s", longest);
	if (longest != 0 && (ttl == 0 || ttl > longest))
		return fail(err, E_INVALID,
			    "ttl_s must be from 1 to %lld, the template's max_ttl_s",
			    (long long)longest);
	if (policy_check(json_object_get(settings, "egress"), err) < 0)
		return -1;
	return process_check_env(settings, err);
}
