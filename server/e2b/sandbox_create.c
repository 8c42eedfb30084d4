/* Creating a sandbox. What a request leaves out is the template's, except for the timeout. */
#include "server/e2b/handlers.h"

#include <string.h>

#define ALL_TRAFFIC "0.0.0.0/0"

static bool is_given(const json_t *value)
{
	return json_is_string(value) || json_object_size(value) + json_array_size(value) > 0;
}

static int check_offered(const json_t *message, struct error *err)
{
	static const struct {
		bool is_in_network;
		const char *name;
		const char *what;
	} options[] = {
		{false, "volumeMounts", "volumes; a template can have mounts"},
		{false, "mcp", "MCP gateway; Sandbar's own MCP server is at /mcp"},
		{false, "iam", "workload identities"},
		{true, "rules", "network rules; Sandbar's secrets add headers to requests"},
		{true, "egressProxy", "egressProxy; the server has --upstream-proxy"},
		{true, "dnsServers", "dnsServers; the server resolves names itself"},
	};
	const json_t *network = json_object_get(message, "network");
	for (size_t i = 0; i < COUNT(options); i++)
		if (is_given(json_object_get(options[i].is_in_network ? network : message,
					     options[i].name)))
			return fail(err, E_UNSUPPORTED, "Sandbar does not offer E2B's %s",
				    options[i].what);
	const char *template = json_get_text(message, "templateID", "");
	if (strcmp(template, "code-interpreter-v1") == 0)
		return fail(err, E_UNSUPPORTED,
			    "Sandbar does not offer E2B's code interpreter; use commands.run");
	return 0;
}

static json_t *rule_for(json_t *entry)
{
	if (!json_is_string(entry))
		return json_incref(entry);
	const char *text = json_string_value(entry);
	const char *slash = strchr(text, '/');
	if (strcmp(text, ALL_TRAFFIC) == 0)
		return json_string("*");
	if (slash != NULL && strcmp(slash, strchr(text, ':') != NULL ? "/128" : "/32") == 0)
		return json_stringn(text, (size_t)(slash - text));
	return json_incref(entry);
}

/* Asking for the internet changes nothing: a sandbox reaches what its template grants. */
static int add_egress(json_t *args, const json_t *message, struct error *err)
{
	const json_t *network = json_object_get(message, "network");
	const json_t *allowed = json_object_get(network, "allowOut");
	const json_t *denied = json_object_get(network, "denyOut");
	json_t *internet = json_object_get(message, "allow_internet_access");
	if ((is_given(allowed) && !json_is_array(allowed)) ||
	    (is_given(denied) && !json_is_array(denied)) ||
	    (internet != NULL && !json_is_boolean(internet) && !json_is_null(internet)))
		return fail(
			err, E_INVALID,
			"allowOut and denyOut are lists, and allow_internet_access is a boolean");
	size_t index;
	json_t *entry;
	json_array_foreach (denied, index, entry)
		if (!json_is_string(entry) || strcmp(json_string_value(entry), ALL_TRAFFIC) != 0)
			return fail(err, E_UNSUPPORTED,
				    "Sandbar does not offer a denyOut other than " ALL_TRAFFIC
				    "; list what the sandbox may reach in allowOut");
	if (!is_given(allowed) && !is_given(denied) && !json_is_false(internet))
		return 0;
	json_t *rules = json_array();
	json_array_foreach (allowed, index, entry)
		json_array_append_new(rules, rule_for(entry));
	json_object_set_new(args, "egress", json_pack("{s:o}", "allow", rules));
	return 0;
}

static void pass_on(json_t *args, const char *name, json_t *value)
{
	if (value != NULL && !json_is_null(value))
		json_object_set_new(args, name, json_copy(value));
}

static json_t *arguments_for(const json_t *message, bool with_ttl, struct error *err)
{
	auto_json json_t *args = json_pack("{s:{}}", "labels");
	int64_t ttl_s = e2b_read_timeout(message, TIMEOUT_DEFAULT_S, err);
	if (ttl_s < 0 || check_offered(message, err) < 0 || add_egress(args, message, err) < 0)
		return NULL;
	if (!json_text_is(message, "templateID", "base"))
		pass_on(args, "template", json_object_get(message, "templateID"));
	pass_on(args, "env", json_object_get(message, "envVars"));
	pass_on(args, "labels", json_object_get(message, "metadata"));
	bool pauses = json_get_bool(message, "autoPause");
	json_object_set_new(json_object_get(args, "labels"), ON_TIMEOUT_LABEL,
			    json_string(pauses ? "pause" : "kill"));
	if (with_ttl)
		json_object_set_new(args, "ttl_s", json_integer(pauses ? 0 : ttl_s));
	return json_incref(args);
}

static void on_created(struct errand *errand, json_t *sandbox)
{
	errand->idempotency_key = NULL;
	e2b_hand_over(errand, sandbox, true);
}

/* A life that we chose may be more than the template allows. Then the template's own is taken. */
static void on_first_attempt(struct errand *errand, json_t *sandbox)
{
	if (sandbox != NULL)
		on_created(errand, sandbox);
	else
		errand_call(errand, "createSandbox",
			    arguments_for(errand->message, false, &(struct error){0}), on_created);
}

void e2b_create(struct errand *errand, json_t *message)
{
	struct error err;
	json_t *args = arguments_for(message, true, &err);
	if (args == NULL) {
		errand_fail(errand, &err);
		return;
	}
	bool we_chose = json_get_bool(message, "autoPause") ||
			!json_is_number(json_object_get(message, "timeout"));
	errand->idempotency_key = http_header(errand->request, "idempotency-key");
	/* The conflict is that of a repeated key, whose first use took the second attempt. */
	errand_try(errand, "createSandbox", args,
		   we_chose ? TOLERATE(E_INVALID) | TOLERATE(E_CONFLICT) : 0, on_first_attempt);
}
