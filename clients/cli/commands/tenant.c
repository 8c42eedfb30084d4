#include "clients/cli/api.h"
#include "clients/cli/collection.h"
#include "clients/cli/display.h"

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {{"NAME", "name"},
						{"DEFAULT TEMPLATE", "default_template"},
						{"USAGE", "usage"},
						{"QUOTAS", "quotas"},
						{"RATE", "rate"}};
	auto_json json_t *tenants = api_list(endpoint, "/v1/tenants", err);
	if (tenants == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(tenants);
	else
		display_table(tenants, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

/* A value of "none" removes the member. Takes `pairs`, which may be NULL. */
static void merge(json_t *settings, const char *name, json_t *pairs)
{
	auto_json json_t *changes = pairs;
	auto_json json_t *merged = json_object();
	json_object_update(merged, json_object_get(settings, name));
	const char *key;
	json_t *value;
	json_object_foreach (changes, key, value) {
		if (!json_text_is(changes, key, "none"))
			json_object_set(merged, key, value);
		else if (json_object_del(merged, key) < 0)
			complain("%s.%s was not set", name, key);
	}
	if (json_object_size(merged) > 0)
		json_object_set(settings, name, merged);
	else
		json_object_del(settings, name);
}

/* What is not given stays as it is. */
static json_t *describe(const struct arguments *arguments, struct endpoint *endpoint,
			const char *path, struct error *err)
{
	json_t *settings =
		api_call(endpoint, &(struct api_request){.method = "GET", .path = path}, err);
	if (settings == NULL && err->code != E_NOT_FOUND)
		return NULL;
	settings = settings != NULL ? settings : json_object();
	json_object_del(settings, "name");
	json_object_del(settings, "usage");
	if (option_given(arguments, "template")) {
		json_object_set_new(settings, "templates", option_list(arguments, "template"));
		json_object_del(settings, "default_template");
	}
	merge(settings, "quotas", option_values(arguments, "quota"));
	merge(settings, "rate", option_values(arguments, "rate"));
	return settings;
}

static int tenant(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct collection tenants = {
		"/v1/tenants", "give ls, or one of show, set and rm with a tenant's name", list,
		describe};
	return collection_run(&tenants, arguments, endpoint, err);
}

const struct command tenant_command = {
	.name = "tenant",
	.synopsis = "[ls | show TENANT | set TENANT [OPTION...] | rm TENANT]",
	.summary = "List tenants, or set their templates, quotas and rate",
	.options = {{"template", 0, "TEMPLATE",
		     "a template that it may use, its default first; repeatable"},
		    {"quota", 0, "NAME=N", "sandboxes, snapshots or log_bytes; N may be none"},
		    {"rate", 0, "NAME=N", "requests_per_s or burst; N may be none"},
		    JSON_OPTION},
	.examples = {{"a team with one template and a quota",
		      "sandbar tenant set web --template small --quota sandboxes=20"}},
	.operands_max = 2,
	.run = tenant,
};
