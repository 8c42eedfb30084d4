#include "base/fd.h"
#include "base/utf8.h"
#include "clients/cli/api.h"
#include "clients/cli/collection.h"
#include "clients/cli/display.h"
#include "clients/cli/download.h"
#include "clients/cli/sandbox_options.h"

#include <string.h>
#include <sys/param.h>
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
	buf_consume(&text, utf8_bom_length(buf_text(&text)));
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

static void read_preparation(const struct arguments *arguments, json_t *template)
{
	if (option_given(arguments, "setup"))
		json_object_set_new(template, "setup", option_list(arguments, "setup"));
	if (option_given(arguments, "setup-allow"))
		json_object_set_new(
			template, "setup_egress",
			json_pack("{s:o}", "allow", option_list(arguments, "setup-allow")));
	if (option_given(arguments, "warm"))
		json_object_set_new(template, "warm",
				    json_integer(option_integer(arguments, "warm", 0)));
}

static void read_maximums(const struct arguments *arguments, json_t *template)
{
	sandbox_options_read_seconds(arguments, "max-ttl", template, "max_ttl_s");
	if (option_given(arguments, "max-ttl") && json_get_int(template, "max_ttl_s", 0) == 0)
		json_object_del(template, "max_ttl_s");
	if (option_given(arguments, "max-timeout"))
		json_object_set_new(template, "max_timeout_ms",
				    json_integer(option_duration(arguments, "max-timeout")));
}

static json_t *describe(const struct arguments *arguments, struct endpoint *endpoint,
			const char *path, struct error *err)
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
	read_preparation(arguments, template);
	read_maximums(arguments, template);
	return template;
}

static int list(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct column columns[] = {{"NAME", "name"},     {"BACKEND", "backend"},
						{"IMAGE", "image"},   {"OPTIONS", "options"},
						{"LIMITS", "limits"}, {"WARM", "warm"},
						{"STATUS", "status"}};
	auto_json json_t *templates = api_list(endpoint, "/v1/templates", err);
	if (templates == NULL)
		return -1;
	if (option_given(arguments, "json"))
		display_json(templates);
	else
		display_table(templates, columns, COUNT(columns));
	return EXIT_SUCCESS;
}

struct setup_log {
	const char *name;
	uint64_t received; /* by this try */
	uint64_t printed;
};

static char *begin_log(void *context)
{
	struct setup_log *log = context;
	log->received = 0;
	return mem_printf("/v1/templates/%s/setup/output", log->name);
}

static int print_log_piece(void *context, const uint8_t *data, size_t length, struct error *err)
{
	struct setup_log *log = context;
	size_t known = (size_t)MIN(length, log->printed - log->received);
	if (fd_write_all(STDOUT_FILENO, data + known, length - known) < 0)
		return fail_errno(err, "cannot write the log");
	log->received += length;
	log->printed += length - known;
	return length > known;
}

static int print_log(const struct arguments *arguments, struct endpoint *endpoint,
		     struct error *err)
{
	struct setup_log log = {.name = argument_id(arguments, arguments->operands[1])};
	return download_run(&(struct download){.endpoint = endpoint,
					       .begin = begin_log,
					       .take = print_log_piece,
					       .context = &log},
			    err);
}

static int template(const struct arguments *arguments, struct endpoint *endpoint, struct error *err)
{
	static const struct collection templates = {
		"/v1/templates", "give ls, or one of show, set, log and rm with a template's name",
		list, describe};
	if (arguments->operand_count == 2 && strcmp(arguments->operands[0], "log") == 0)
		return print_log(arguments, endpoint, err);
	return collection_run(&templates, arguments, endpoint, err);
}

const struct command template_command = {
	.name = "template",
	.synopsis = "[ls | show TEMPLATE | set TEMPLATE [OPTION...] | log TEMPLATE | rm TEMPLATE]",
	.summary = "List or define the kinds of sandbox that a server offers",
	.options = {{"backend", 0, "NAME",
		     "bubblewrap, oci, docker, qemu, ssh, kubernetes or plugin"},
		    {"image", 0, "IMAGE",
		     "host, dir:PATH, tar:PATH, oci:PATH or a registry's reference"},
		    {"option", 'o', "NAME=VALUE", "set one of the backend's options; repeatable"},
		    {"env", 'e', "NAME[=VALUE]", "set a variable for every process; repeatable"},
		    {"file", 'f', "PATH", "start from this JSON, or - for standard input"},
		    {"setup", 0, "TEXT", "run this once, and start from its result; repeatable"},
		    {"setup-allow", 0, "HOST[:PORT]", "let the setup reach this host; repeatable"},
		    {"warm", 0, "COUNT", "keep this many unused sandboxes ready"},
		    {"max-ttl", 0, "DURATION", "no sandbox lives longer"},
		    {"max-timeout", 0, "DURATION", "no process runs longer"},
		    SETTING_OPTIONS,
		    JSON_OPTION},
	.examples =
		{{"sandboxes with less memory, two of them kept ready",
		  "sandbar template set small --backend bubblewrap --limit memory_mb=512 --warm 2"},
		 {"use it", "sandbar create work --template small"}},
	.operands_max = 2,
	.run = template,
};
