#include "base/fd.h"
#include "base/net/base64.h"
#include "base/utf8.h"
#include "clients/cli/api.h"
#include "clients/cli/collection.h"
#include "clients/cli/display.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#define VALUE_BYTES_MAX (64 * KIB)

/* Never from an argument, which other users and the shell's history would see. */
static int read_credential(const struct arguments *arguments, struct buf *text, struct error *err)
{
	const char *variable = option_text(arguments, "from-env");
	if (variable != NULL || isatty(STDIN_FILENO)) {
		const char *given = variable != NULL ? getenv(variable) : getpass("Value: ");
		buf_append_text(text, given != NULL ? given : "");
	} else if (fd_read_all(STDIN_FILENO, text, VALUE_BYTES_MAX) < 0) {
		return fail_errno(err, "cannot read the value");
	}
	while (text->length > 0 && isspace(text->data[text->length - 1]))
		text->length--;
	buf_consume(text, utf8_bom_length(buf_text(text)));
	if (text->length == 0)
		return fail(err, E_INVALID,
			    "the value is empty; give it on standard input, or in the variable "
			    "that --from-env names");
	return 0;
}

static json_t *header_value(const struct arguments *arguments, const char *credential)
{
	const char *user = option_text(arguments, "basic");
	auto_buf struct buf value = {0};
	if (user != NULL) {
		auto_free char *pair = mem_printf("%s:%s", user, credential);
		buf_append_text(&value, "Basic ");
		base64_append(&value, pair, strlen(pair));
	} else {
		buf_printf(&value, "%s%s", option_given(arguments, "bearer") ? "Bearer " : "",
			   credential);
	}
	return json_from_bytes(value.data, value.length);
}

/* "GET,HEAD", "/path" or "GET,HEAD:/path". */
static json_t *parse_rule(const char *text)
{
	json_t *rule = json_pack("{s:s*}", "path_prefix", strchr(text, '/'));
	auto_free char *methods = mem_printf("%.*s", (int)strcspn(text, "/"), text);
	auto_json json_t *list = json_array();
	for (char *rest = methods, *method; (method = strsep(&rest, ",: ")) != NULL;)
		if (method[0] != '\0')
			json_array_append_new(list, json_string(method));
	if (json_array_size(list) > 0)
		json_object_set(rule, "methods", list);
	return rule;
}

static json_t *describe(const struct arguments *arguments, struct endpoint *endpoint,
			const char *path, struct error *err)
{
	if (!option_given(arguments, "host"))
		usage_error(arguments, "say with --host where the secret may be sent");
	if (option_given(arguments, "basic") && option_given(arguments, "bearer"))
		usage_error(arguments, "give --basic or --bearer, not both");
	auto_buf struct buf credential = {0};
	if (read_credential(arguments, &credential, err) < 0)
		return NULL;
	json_t *secret =
		json_pack("{s:o, s:o}", "value", header_value(arguments, buf_text(&credential)),
			  "hosts", option_list(arguments, "host"));
	static const char *const texts[] = {"header", "env"};
	for (size_t i = 0; i < COUNT(texts); i++)
		if (option_given(arguments, texts[i]))
			json_object_set_new(
				secret, texts[i],
				argument_string(arguments, option_text(arguments, texts[i])));
	auto_json json_t *rules = option_list(arguments, "rule");
	size_t index;
	json_t *each;
	json_array_foreach (rules, index, each)
		json_array_set_new(rules, index, parse_rule(json_string_value(each)));
	if (json_array_size(rules) > 0)
		json_object_set(secret, "rules", rules);
	return secret;
}

static void append_list(struct buf *out, const json_t *texts)
{
	for (size_t i = 0; i < json_array_size(texts); i++)
		buf_printf(out, "%s%s", i > 0 ? "," : "",
			   json_string_value(json_array_get(texts, i)));
}

/* Turns its lists into text, as the options take them. */
static void flatten(json_t *secret)
{
	auto_buf struct buf hosts = {0};
	auto_buf struct buf rules = {0};
	append_list(&hosts, json_object_get(secret, "hosts"));
	size_t index;
	json_t *rule;
	json_array_foreach (json_object_get(secret, "rules"), index, rule) {
		buf_append_text(&rules, index > 0 ? " " : "");
		append_list(&rules, json_object_get(rule, "methods"));
		buf_printf(&rules, ":%s", json_get_text(rule, "path_prefix", "/"));
	}
	json_object_set_new(secret, "hosts", json_string(buf_text(&hosts)));
	json_object_set_new(secret, "rules",
			    json_string(rules.length > 0 ? buf_text(&rules) : "-"));
	json_object_set_new(secret, "usable",
			    json_string(json_get_bool(secret, "usable") ? "yes" : "no"));
}

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {{"NAME", "name"},     {"HOSTS", "hosts"},
						{"HEADER", "header"}, {"ENV", "env"},
						{"USABLE", "usable"}, {"RULES", "rules"}};
	auto_json json_t *secrets = api_list(endpoint, "/v1/secrets", err);
	if (secrets == NULL)
		return -1;
	if (option_given(arguments, "json")) {
		display_json(secrets);
		return EXIT_SUCCESS;
	}
	for (size_t i = 0; i < json_array_size(secrets); i++)
		flatten(json_array_get(secrets, i));
	display_table(secrets, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

static int secret(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct collection secrets = {
		"/v1/secrets", "give ls, or one of show, set and rm with a secret's name", list,
		describe};
	if (arguments->operand_count > 2)
		usage_error(arguments, "give the value on standard input or with --from-env, since "
				       "others can see arguments");
	return collection_run(&secrets, arguments, endpoint, err);
}

const struct command secret_command = {
	.name = "secret",
	.synopsis = "[ls | show SECRET | set SECRET --host HOST [OPTION...] <VALUE | rm SECRET]",
	.summary = "List or define credentials that sandboxes can use and cannot read",
	.options = {{"host", 0, "HOST[:PORT]", "send it to this host, or to *.DOMAIN; repeatable"},
		    {"header", 0, "NAME", "as this header; Authorization by default"},
		    {"bearer", 0, NULL, "put \"Bearer \" before the value"},
		    {"basic", 0, "USER", "send the value as this user's password, as git expects"},
		    {"rule", 0, "[METHOD,...:][/PATH]", "only on such requests; repeatable"},
		    {"env", 0, "NAME", "set this variable in the sandbox to a placeholder"},
		    {"from-env", 0, "NAME", "take the value from this variable"},
		    JSON_OPTION},
	.examples =
		{{"a token that goes only to one host",
		  "sandbar secret set github --host api.github.com --bearer --from-env GH_TOKEN"},
		 {"let a sandbox use it",
		  "sandbar egress work --allow api.github.com --secret github"}},
	.operands_max = 3,
	.run = secret,
};
