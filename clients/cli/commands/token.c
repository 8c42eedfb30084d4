#include "clients/cli/api.h"
#include "clients/cli/command.h"
#include "clients/cli/display.h"

#include <string.h>

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {{"ID", "id"},
						{"TENANT", "tenant"},
						{"ROLE", "role"},
						{"NAME", "name"},
						{"SANDBOX", "sandbox"},
						{"CREATED", "created_at"},
						{"EXPIRES", "expires_at"}};
	const char *tenant = option_text(arguments, "tenant");
	auto_free char *path =
		tenant == NULL ? mem_strdup("/v1/tokens")
			       : mem_printf("/v1/tokens?tenant=%s", argument_id(arguments, tenant));
	auto_json json_t *tokens = api_list(endpoint, path, err);
	if (tokens == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(tokens);
	else
		display_table(tokens, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

static int revoke_one(struct endpoint *endpoint, const char *id, struct error *err)
{
	if (!id_is_valid(id))
		return fail(err, E_INTERNAL, "the answer is not a token; check SANDBAR_URL");
	auto_free char *path = mem_printf("/v1/tokens/%s", id);
	auto_json json_t *result =
		api_call(endpoint, &(struct api_request){.method = "DELETE", .path = path}, err);
	return result == NULL ? -1 : 0;
}

static int show_new(const struct arguments *arguments, const json_t *token, struct error *err)
{
	if (token == NULL)
		return -1;
	if (json_object_get(token, "token") == NULL)
		return fail(err, E_UNAVAILABLE,
			    "the answer that held the token was lost; try again");
	if (option_given(arguments, "json"))
		display_json(token);
	else
		display_line("%s", json_get_text(token, "token", ""));
	return EXIT_SUCCESS;
}

static int create(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const char *const texts[] = {"role", "tenant", "sandbox"};
	auto_json json_t *body = json_pack("{s:s}", "role", "user");
	for (size_t i = 0; i < COUNT(texts); i++)
		if (option_given(arguments, texts[i]))
			json_object_set_new(
				body, texts[i],
				argument_string(arguments, option_text(arguments, texts[i])));
	if (arguments->operand_count > 1)
		json_object_set_new(body, "name",
				    argument_string(arguments, arguments->operands[1]));
	if (option_given(arguments, "ttl"))
		json_object_set_new(body, "ttl_s",
				    json_integer((option_duration(arguments, "ttl") + 999) / 1000));
	struct api_request request = {.method = "POST", .path = "/v1/tokens", .body = body};
	auto_json json_t *token = api_call(endpoint, &request, err);
	/* A repeat does not show the text again, so nobody has this token. */
	if (token != NULL && json_object_get(token, "token") == NULL &&
	    revoke_one(endpoint, json_get_text(token, "id", ""), err) < 0)
		return -1;
	return show_new(arguments, token, err);
}

static int rotate(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	struct api_request request = {.method = "POST", .path = "/v1/tokens/server/rotate"};
	auto_json json_t *token = api_call(endpoint, &request, err);
	return show_new(arguments, token, err);
}

static int show(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	auto_json json_t *caller = api_call(
		endpoint, &(struct api_request){.method = "GET", .path = "/v1/whoami"}, err);
	if (caller == NULL)
		return -1;
	display_json(caller);
	return EXIT_SUCCESS;
}

static int revoke_all(const struct arguments *arguments, struct endpoint *endpoint,
		      struct error *err)
{
	int status = EXIT_SUCCESS;
	for (size_t i = 1; i < arguments->operand_count; i++)
		argument_id(arguments, arguments->operands[i]);
	auto_json json_t *removed = json_array();
	for (size_t i = 1; i < arguments->operand_count; i++) {
		if (revoke_one(endpoint, arguments->operands[i], err) == 0) {
			json_array_append_new(removed, json_string(arguments->operands[i]));
		} else {
			complain("%s", err->message);
			status = EXIT_FAILURE;
		}
	}
	if (option_given(arguments, "json"))
		display_json(removed);
	return status;
}

static int token(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	size_t count = arguments->operand_count;
	const char *verb = count > 0 ? arguments->operands[0] : "ls";
	if (strcmp(verb, "ls") == 0 && count <= 1)
		return list(arguments, endpoint, err);
	if (strcmp(verb, "create") == 0 && count <= 2)
		return create(arguments, endpoint, err);
	if (strcmp(verb, "rm") == 0 && count >= 2)
		return revoke_all(arguments, endpoint, err);
	if (strcmp(verb, "rotate") == 0 && count == 1)
		return rotate(arguments, endpoint, err);
	if (strcmp(verb, "whoami") == 0 && count == 1)
		return show(arguments, endpoint, err);
	usage_error(arguments, "give ls, create, rm with a token's id, rotate or whoami");
}

const struct command token_command = {
	.name = "token",
	.synopsis = "[ls | create [NAME] [OPTION...] | rm TOKEN_ID... | rotate | whoami]",
	.summary = "List, make or revoke tokens, or rotate the server's own",
	.options = {{"role", 0, "viewer|user|admin|operator", "user by default"},
		    {"tenant", 0, "TENANT", "the tenant that it is for"},
		    {"sandbox", 0, "SANDBOX", "limit it to this sandbox"},
		    {"ttl", 0, "DURATION", "let it expire after this long"},
		    JSON_OPTION},
	.examples = {{"for a CI job", "sandbar token create ci --ttl 30d"},
		     {"to watch one sandbox", "sandbar token create --role viewer --sandbox work"}},
	.operands_max = SIZE_MAX,
	.run = token,
};
