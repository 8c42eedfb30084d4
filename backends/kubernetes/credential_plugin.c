#include "backends/kubernetes/credential_plugin.h"

#include "backends/tool.h"
#include "base/clock.h"

#include <string.h>
#include <unistd.h>

/* The result points into `texts`. The caller frees it. */
static const char **list_of(const json_t *texts)
{
	const char **list = mem_alloc((json_array_size(texts) + 1) * sizeof *list);
	for (size_t i = 0; i < json_array_size(texts); i++)
		list[i] = json_string_value(json_array_get(texts, i)) ?: "";
	return list;
}

static void set_variable(json_t *environment, const char *name, const char *value)
{
	size_t length = strlen(name);
	for (size_t i = json_array_size(environment); i-- > 0;) {
		const char *entry = json_string_value(json_array_get(environment, i));
		if (strncmp(entry, name, length) == 0 && entry[length] == '=')
			json_array_remove(environment, i);
	}
	json_array_append_new(environment, json_sprintf("%s=%s", name, value));
}

static json_t *environment_for(const json_t *plugin, const json_t *cluster)
{
	json_t *environment = json_array();
	for (char **entry = environ; *entry != NULL; entry++)
		json_array_append_new(environment, json_string_nocheck(*entry));
	size_t i;
	const json_t *variable;
	json_array_foreach (json_object_get(plugin, "env"), i, variable)
		set_variable(environment, json_get_text(variable, "name", ""),
			     json_get_text(variable, "value", ""));
	auto_json json_t *request = json_pack(
		"{s:s, s:s, s:{s:b, s:O*}}", "apiVersion", json_get_text(plugin, "apiVersion", ""),
		"kind", "ExecCredential", "spec", "interactive", false, "cluster",
		json_get_bool(plugin, "provideClusterInfo") ? cluster : NULL);
	auto_buf struct buf text = {0};
	json_append(&text, request);
	set_variable(environment, "KUBERNETES_EXEC_INFO", buf_text(&text));
	return environment;
}

json_t *credential_plugin_run(const json_t *plugin, const json_t *cluster, struct error *err)
{
	const char *command = json_get_text(plugin, "command", "");
	auto_json json_t *arguments = json_pack("[s]", command);
	json_array_extend(arguments, json_object_get(plugin, "args"));
	auto_json json_t *environment = environment_for(plugin, cluster);
	auto_free const char **argv = list_of(arguments);
	auto_free const char **env = list_of(environment);
	auto_buf struct buf output = {0};
	if (tool_run(&(struct tool){.argv = argv, .env = env, .output = &output}, err) < 0) {
		error_wrap(err, "the kubeconfig's credential plugin failed");
		return NULL;
	}
	auto_json json_t *reply =
		json_parse(buf_text(&output), output.length, JSON_DEPTH_DEFAULT, err);
	json_t *status = json_object_get(reply, "status");
	if (json_is_object(status))
		return json_incref(status);
	fail(err, E_INVALID, "the credential plugin %s printed no ExecCredential", command);
	return NULL;
}

int64_t credential_expiry_ms(const json_t *status)
{
	int64_t expiry_ms;
	return clock_parse(json_get_text(status, "expirationTimestamp", ""), &expiry_ms)
		       ? expiry_ms
		       : INT64_MAX;
}
