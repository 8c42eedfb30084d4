#include "base/fd.h"
#include "clients/cli/api.h"
#include "clients/cli/display.h"
#include "clients/cli/sandbox_options.h"

#include <string.h>
#include <unistd.h>

#define FILE_BYTES_MAX (2 * MIB)

static json_t *read_file(const char *path, struct error *err)
{
	auto_buf struct buf text = {0};
	if (path == NULL)
		return json_object();
	if ((strcmp(path, "-") == 0 ? fd_read_all(STDIN_FILENO, &text, FILE_BYTES_MAX)
				    : file_read_all(path, &text, FILE_BYTES_MAX)) < 0) {
		fail_errno(err, "cannot read %s", path);
		return NULL;
	}
	if (strncmp(buf_text(&text), "\xef\xbb\xbf", 3) == 0)
		buf_consume(&text, 3);
	json_t *template = json_parse(text.data, text.length, JSON_DEPTH_DEFAULT, err);
	if (template == NULL)
		error_wrap(err, "%s", path);
	/* So that what `show` prints can be set again. */
	json_object_del(template, "name");
	return template;
}

static void merge(json_t *template, const char *name, json_t *pairs)
{
	if (json_object_update(json_object_get(template, name), pairs) < 0 && pairs != NULL)
		json_object_set(template, name, pairs);
	json_decref(pairs);
}

static json_t *describe(const struct arguments *arguments, const struct endpoint *endpoint,
			struct error *err)
{
	json_t *template = read_file(option_text(arguments, "file"), err);
	if (template == NULL)
		return NULL;
	static const char *const texts[] = {"backend", "image"};
	for (size_t i = 0; i < COUNT(texts); i++)
		if (option_given(arguments, texts[i]))
			json_object_set_new(
				template, texts[i],
				argument_string(arguments, option_text(arguments, texts[i])));
	merge(template, "options", option_values(arguments, "option"));
	merge(template, "env", option_pairs(arguments, "env", true));
	sandbox_options_read(arguments, endpoint, template);
	return template;
}

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {{"NAME", "name"},
						{"BACKEND", "backend"},
						{"IMAGE", "image"},
						{"OPTIONS", "options"},
						{"LIMITS", "limits"}};
	auto_json json_t *templates = api_list(endpoint, "/v1/templates", err);
	if (templates == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(templates);
	else
		display_table(templates, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

static int template(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const char *const methods[][2] = {{"show", "GET"}, {"set", "PUT"}, {"rm", "DELETE"}};
	const char *verb = arguments->operand_count > 0 ? arguments->operands[0] : "ls";
	if (strcmp(verb, "ls") == 0 && arguments->operand_count < 2)
		return list(arguments, endpoint, err);
	struct api_request request = {0};
	for (size_t i = 0; i < COUNT(methods); i++)
		if (strcmp(verb, methods[i][0]) == 0)
			request.method = methods[i][1];
	if (request.method == NULL || arguments->operand_count < 2)
		usage_error(arguments,
			    "give ls, or one of show, set and rm with a template's name");

	auto_free char *path =
		mem_printf("/v1/templates/%s", argument_id(arguments, arguments->operands[1]));
	auto_json json_t *body = NULL;
	if (strcmp(verb, "set") == 0 && (body = describe(arguments, endpoint, err)) == NULL)
		return -1;
	request.path = path;
	request.body = body;
	auto_json json_t *result = api_call(endpoint, &request, err);
	if (result == NULL)
		return -1;
	if (strcmp(verb, "show") == 0 || option_given(arguments, "json"))
		display_json(result);
	return EXIT_SUCCESS;
}

const struct command template_command = {
	.name = "template",
	.synopsis = "[ls | show NAME | set NAME [OPTION...] | rm NAME]",
	.summary = "List or define the kinds of sandbox that a server offers",
	.options = {{"backend", 0, "NAME", "bubblewrap, oci, docker, qemu, ssh or plugin"},
		    {"image", 0, "IMAGE",
		     "host, dir:PATH, tar:PATH, oci:PATH or a registry's reference"},
		    {"option", 'o', "NAME=VALUE", "set one of the backend's options; repeatable"},
		    {"env", 'e', "NAME[=VALUE]", "set a variable for every process; repeatable"},
		    {"file", 'f', "PATH", "start from this JSON, or - for standard input"},
		    SETTING_OPTIONS,
		    JSON_OPTION},
	.operands_max = 2,
	.run = template,
};
