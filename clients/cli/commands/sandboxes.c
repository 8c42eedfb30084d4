/* create, ls and rm. */
#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/creation.h"
#include "clients/cli/display.h"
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
	.operands_max = 1,
	.run = create,
};

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {
		{"ID", "id"}, {"STATE", "state"}, {"CREATED", "created_at"}, {"LABELS", "labels"}};
	auto_json json_t *sandboxes = api_list(endpoint, "/v1/sandboxes", err);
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
	.synopsis = "[--json]",
	.summary = "List sandboxes",
	.options = {JSON_OPTION},
	.run = list,
};

static int remove_each(const struct arguments *arguments, struct endpoint *endpoint,
		       struct error *err)
{
	for (size_t i = 0; i < arguments->operand_count; i++)
		argument_id(arguments, arguments->operands[i]);
	auto_json json_t *removed = json_array();
	for (size_t i = 0; i < arguments->operand_count; i++) {
		const char *id = arguments->operands[i];
		auto_free char *path = mem_printf("/v1/sandboxes/%s", id);
		struct process_address address;
		bool has_record = record_may_exist(id) &&
				  address_find_sandbox(&address, endpoint, id, err) == 0;
		struct api_request request = {.method = "DELETE", .path = path};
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

const struct command rm_command = {
	.name = "rm",
	.synopsis = "[--json] SANDBOX...",
	.summary = "Delete sandboxes with their processes, files and logs",
	.options = {JSON_OPTION},
	.operands_min = 1,
	.operands_max = SIZE_MAX,
	.run = remove_each,
};
