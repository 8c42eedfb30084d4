#include "sessions/templates/own.h"

#include "sessions/lifecycle/lifecycle.h"
#include "sessions/templates/templates.h"

struct sandbox *own_sandbox_start(const char *name, const json_t *template, const char *id,
				  json_t *egress, struct snapshot *snapshot)
{
	static const char *const unwanted[] = {"egress", "ttl_s", "max_ttl_s", "max_timeout_ms"};
	auto_json json_t *definition =
		json_pack("{s:s, s:s, s:i, s:O*}", "template", name, "hostname", name,
			  "idle_suspend_s", 0, "egress", egress);
	auto_json json_t *settings = template_settings(template);
	for (size_t i = 0; i < COUNT(unwanted); i++)
		json_object_del(settings, unwanted[i]);
	json_object_update(settings, definition);
	struct sandbox *sandbox =
		sandbox_new(&(struct sandbox_plan){TENANT_OF_TEMPLATES, id, definition, settings});
	sandbox_retain(sandbox);
	sandbox_begin(sandbox, snapshot);
	return sandbox;
}
