/* create, ls, set and rm. */
#include "base/url.h"
#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/creation.h"
#include "clients/cli/display.h"
#include "clients/cli/project/inherit.h"
#include "clients/cli/project/project.h"
#include "clients/cli/sandbox_options.h"

static json_t *create_new(const struct arguments *arguments, struct endpoint *endpoint,
			  const char *id, struct error *err)
{
	char random_id[ID_SIZE];
	id_random(random_id, "s-", 12);
	auto_json json_t *body = json_pack("{s:s, s:o*, s:o*}", "id", id != NULL ? id : random_id,
					   "env", option_pairs(arguments, "env", true), "labels",
					   option_pairs(arguments, "label", false));
	sandbox_options_read(arguments, endpoint, body);
	const char *given = option_text(arguments, "copy");
	auto_free char *directory = given == NULL ? NULL : project_check_directory(given, err);
	if (given != NULL && directory == NULL)
		return NULL;
	auto_json json_t *sandbox = create_sandbox(endpoint, body, err);
	struct remote remote = {.endpoint = endpoint};
	if (sandbox == NULL || address_set_sandbox(&remote.address, sandbox, err) < 0)
		return NULL;
	if (directory != NULL && project_copy(&remote, directory, err) < 0) {
		error_wrap(err, "the sandbox %s exists, but without this copy",
			   remote.address.sandbox);
		return NULL;
	}
	return json_incref(sandbox);
}

static json_t *ensure(const struct arguments *arguments, struct endpoint *endpoint, const char *id,
		      struct error *err)
{
	if (option_given(arguments, "copy") || option_given(arguments, "env") ||
	    option_given(arguments, "label"))
		usage_error(arguments, "--ensure does not go with --copy, --env or --label");
	struct remote remote = {.endpoint = endpoint};
	if ((id == NULL ? project_prepare_own(&remote, arguments, err)
			: sandbox_find_or_create(&remote, id, arguments, err)) < 0)
		return NULL;
	auto_free char *path = mem_printf("/v1/sandboxes/%s", remote.address.sandbox);
	return api_call(endpoint, &(struct api_request){.method = "GET", .path = path}, err);
}

static int create(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	const char *id = project_named_sandbox(arguments);
	auto_json json_t *sandbox = option_given(arguments, "ensure")
					    ? ensure(arguments, endpoint, id, err)
					    : create_new(arguments, endpoint, id, err);
	if (sandbox == NULL)
		return -1;
	if (option_given(arguments, "from-snapshot"))
		record_pass_on_from_snapshot(endpoint, option_text(arguments, "from-snapshot"),
					     sandbox);
	if (option_given(arguments, "json"))
		display_json(sandbox);
	else
		display_line("%s", json_get_text(sandbox, "id", ""));
	return EXIT_SUCCESS;
}

const struct command create_command = {
	.name = "create",
	.synopsis = "[OPTION...] [ID]",
	.summary = "Create a sandbox, and print its id",
	.options = {{"env", 'e', "NAME[=VALUE]", "set a variable for every process; repeatable"},
		    {"label", 'l', "NAME=VALUE", "label the sandbox; repeatable"},
		    COPY_OPTION,
		    {"ensure", 0, NULL,
		     "only if it is missing; with no ID, the repository's own, with a copy"},
		    SANDBOX_OPTIONS,
		    JSON_OPTION},
	.examples = {{"an empty sandbox", "sandbar create work"},
		     {"a copy of this project, which may reach one host and ends in 8 hours",
		      "sandbar create work --copy . --allow github.com --ttl 8h"}},
	.operands_max = 1,
	.run = create,
};

/* The route of the sandboxes that have every --label. The caller frees it. */
static char *selection_path(const struct arguments *arguments, const char *state)
{
	auto_buf struct buf path = {0};
	auto_json json_t *labels = option_list(arguments, "label");
	buf_append_text(&path, "/v1/sandboxes");
	size_t index;
	json_t *label;
	json_array_foreach (labels, index, label) {
		const char *text = json_string_value(label);
		if (text[0] == '\0' || text[0] == '=')
			usage_error(arguments, "--label takes NAME or NAME=VALUE, not \"%s\"",
				    text);
		buf_append_text(&path, index == 0 ? "?label=" : "%2C");
		url_encode(&path, text);
	}
	if (state != NULL)
		buf_printf(&path, "%cstate=%s", json_array_size(labels) > 0 ? '&' : '?', state);
	return mem_strdup(buf_text(&path));
}

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {{"ID", "id"},
						{"STATE", "state"},
						{"CREATED", "created_at"},
						{"EXPIRES", "expires_at"},
						{"LABELS", "labels"}};
	auto_free char *path =
		selection_path(arguments, option_given(arguments, "all") ? "all" : NULL);
	auto_json json_t *sandboxes = api_list(endpoint, path, err);
	if (sandboxes == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(sandboxes);
	else
		display_table(sandboxes, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

const struct command ls_command = {
	.name = "ls",
	.synopsis = "[OPTION...]",
	.summary = "List sandboxes",
	.options = {{"all", 'a', NULL, "also those that have expired"},
		    {"label", 'l', "NAME[=VALUE]", "only those with this label; repeatable"},
		    JSON_OPTION},
	.examples = {{"those with a label", "sandbar ls --label team=web"},
		     {"for a program", "sandbar ls --all --json"}},
	.run = list,
};

static int set(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	auto_free char *path =
		mem_printf("/v1/sandboxes/%s", argument_id(arguments, arguments->operands[0]));
	auto_json json_t *body = json_object();
	sandbox_options_read(arguments, endpoint, body);
	if (json_object_size(body) == 0)
		usage_error(arguments, "give --ttl or --idle-suspend");
	struct api_request request = {.method = "PATCH", .path = path, .body = body};
	auto_json json_t *sandbox = api_call(endpoint, &request, err);
	if (sandbox == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(sandbox);
	else if (option_given(arguments, "ttl"))
		display_line("expires %s", json_get_text(sandbox, "expires_at", "never"));
	return EXIT_SUCCESS;
}

const struct command set_command = {
	.name = "set",
	.synopsis = "OPTION... SANDBOX",
	.summary = "Change when a sandbox expires, counted from now, or suspends",
	.options = {LIFETIME_OPTIONS, JSON_OPTION},
	.examples = {{"give it two more hours", "sandbar set work --ttl 2h"},
		     {"keep it awake", "sandbar set work --idle-suspend never"}},
	.operands_min = 1,
	.operands_max = 1,
	.run = set,
};

static int remove_each(const struct arguments *arguments, struct endpoint *endpoint,
		       struct error *err)
{
	for (size_t i = 0; i < arguments->operand_count; i++)
		argument_id(arguments, arguments->operands[i]);
	auto_json json_t *removed = json_array();
	for (size_t i = 0; i < arguments->operand_count; i++) {
		const char *id = arguments->operands[i];
		auto_free char *path =
			mem_printf("/v1/sandboxes/%s%s", id,
				   option_given(arguments, "purge") ? "?purge=true" : "");
		struct process_address address;
		bool has_record = record_may_exist(id) &&
				  address_find_sandbox(&address, endpoint, id, err) == 0;
		struct api_request request = {
			.method = "DELETE", .path = path, .silence_ms = SLOW_CHANGE_SILENCE_MS};
		auto_json json_t *result = api_call(endpoint, &request, err);
		if (result != NULL && has_record)
			record_remove(&address);
		if (result != NULL)
			json_array_append_new(removed, json_string(id));
		else
			complain("cannot remove %s: %s", id, err->message);
	}
	if (option_given(arguments, "json"))
		display_json(removed);
	return json_array_size(removed) == arguments->operand_count ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int remove_labelled(const struct arguments *arguments, struct endpoint *endpoint,
			   struct error *err)
{
	/* Only the list has the uids, by which our records of projects are found. */
	auto_free char *list_path = selection_path(arguments, "all");
	auto_json json_t *sandboxes = api_list(endpoint, list_path, err);
	if (sandboxes == NULL)
		return -1;
	auto_free char *path = selection_path(arguments, NULL);
	struct api_request request = {
		.method = "DELETE", .path = path, .silence_ms = SLOW_CHANGE_SILENCE_MS};
	auto_json json_t *result = api_call(endpoint, &request, err);
	if (result == NULL)
		return -1;
	const json_t *removed = json_object_get(result, "deleted");
	if (!json_is_array(removed))
		return fail(err, E_INTERNAL, "the answer is not a list; check SANDBAR_URL");
	size_t index;
	const json_t *each;
	json_array_foreach (sandboxes, index, each) {
		struct process_address address;
		if (address_set_sandbox(&address, each, err) == 0 &&
		    record_may_exist(address.sandbox) &&
		    json_array_has_text(removed, address.sandbox))
			record_remove(&address);
	}
	if (option_given(arguments, "json"))
		display_json(removed);
	else
		json_array_foreach (removed, index, each)
			display_line("%s", json_is_string(each) ? json_string_value(each) : "");
	return EXIT_SUCCESS;
}

static int remove_chosen(const struct arguments *arguments, struct endpoint *endpoint,
			 struct error *err)
{
	bool by_label = option_given(arguments, "label");
	if (by_label == (arguments->operand_count > 0))
		usage_error(arguments, "give either sandboxes or --label");
	if (by_label && option_given(arguments, "purge"))
		usage_error(arguments,
			    "--purge cannot be undone, so it takes sandboxes by id only");
	return by_label ? remove_labelled(arguments, endpoint, err)
			: remove_each(arguments, endpoint, err);
}

const struct command rm_command = {
	.name = "rm",
	.synopsis = "[--json] ([--purge] SANDBOX... | --label NAME[=VALUE])",
	.summary = "Delete sandboxes with their processes, files and logs",
	.options = {{"label", 'l', "NAME[=VALUE]", "all that have this label; repeatable"},
		    {"purge", 0, NULL,
		     "also erase their snapshots, and what the audit trail has of them"},
		    JSON_OPTION},
	.examples = {{"two sandboxes", "sandbar rm work scratch"},
		     {"all with a label", "sandbar rm --label run=42"}},
	.operands_max = SIZE_MAX,
	.run = remove_chosen,
};
