#include "clients/cli/command.h"

#include "base/id.h"
#include "base/utf8.h"
#include "clients/cli/display.h"
#include "clients/cli/help/help.h"

#include <errno.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* getopt's code for an operand, and ours for the first long option. */
#define CODE_OPERAND 1
#define CODE_LONG 256

void usage_error(const struct arguments *arguments, const char *format, ...)
{
	char problem[512];
	va_list values;
	va_start(values, format);
	vsnprintf(problem, sizeof problem, format, values);
	va_end(values);
	const struct command *command = arguments->command;
	complain("%s", problem);
	fprintf(stderr, "Usage: sandbar %s %s\nSee `sandbar help %s`.\n", command->name,
		command->synopsis, command->name);
	exit(EXIT_USAGE);
}

static int option_code(const struct command *command, const struct command_option *option)
{
	return option->letter != 0 ? option->letter : CODE_LONG + (int)(option - command->options);
}

static void describe_options(const struct command *command, struct buf *letters,
			     struct option *names)
{
	buf_append_text(letters, "-:h");
	*names++ = (struct option){.name = "help", .val = 'h'};
	for (const struct command_option *option = command->options; option->name != NULL;
	     option++) {
		bool takes_value = option->value != NULL;
		*names++ = (struct option){.name = option->name,
					   .has_arg = takes_value ? required_argument : no_argument,
					   .val = option_code(command, option)};
		if (option->letter != 0)
			buf_printf(letters, "%c%s", option->letter, takes_value ? ":" : "");
	}
}

static void take_option(struct arguments *arguments, int code, const char *word)
{
	const struct command *command = arguments->command;
	for (const struct command_option *option = command->options; option->name != NULL;
	     option++) {
		if (option_code(command, option) == code) {
			arguments->options[arguments->option_count++] = (struct given_option){
				option->name, option->value == NULL ? "" : optarg};
			return;
		}
	}
	if (code == ':')
		usage_error(arguments, "%s needs a value", word);
	usage_error(arguments, "unknown option in \"%s\"%s", word,
		    command->takes_argv ? "; put -- before the program and its options" : "");
}

static void check_operand_count(const struct arguments *arguments)
{
	const struct command *command = arguments->command;
	if (arguments->operand_count < command->operands_min)
		usage_error(arguments, "too few arguments");
	if (arguments->operand_count > command->operands_max)
		usage_error(arguments, "unexpected argument \"%s\"%s",
			    arguments->operands[command->operands_max],
			    command->takes_argv ? "; put -- before the program" : "");
}

void arguments_parse(struct arguments *arguments, const struct command *command, int argc,
		     char **argv)
{
	auto_buf struct buf letters = {0};
	struct option names[OPTIONS_MAX + 1] = {0};
	describe_options(command, &letters, names);
	*arguments = (struct arguments){.command = command,
					.operands = mem_alloc((size_t)argc * sizeof(char *))};
	for (;;) {
		const char *word = argv[optind];
		int code = getopt_long(argc, argv, buf_text(&letters), names, NULL);
		if (code == -1)
			break;
		if (code == 'h') {
			help_print_command(command);
			exit(EXIT_SUCCESS);
		}
		if (code == CODE_OPERAND) {
			arguments->operands[arguments->operand_count++] = optarg;
			continue;
		}
		arguments->options =
			mem_resize(arguments->options,
				   (arguments->option_count + 1) * sizeof(struct given_option));
		take_option(arguments, code, word);
	}
	while (!command->takes_argv && optind < argc)
		arguments->operands[arguments->operand_count++] = argv[optind++];
	arguments->argv = argv + optind;
	check_operand_count(arguments);
}

void arguments_free(struct arguments *arguments)
{
	free(arguments->options);
	free(arguments->operands);
}

const char *option_text(const struct arguments *arguments, const char *name)
{
	for (size_t i = arguments->option_count; i-- > 0;)
		if (strcmp(arguments->options[i].name, name) == 0)
			return arguments->options[i].value;
	return NULL;
}

bool option_given(const struct arguments *arguments, const char *name)
{
	return option_text(arguments, name) != NULL;
}

json_t *option_list(const struct arguments *arguments, const char *name)
{
	json_t *values = json_array();
	for (size_t i = 0; i < arguments->option_count; i++)
		if (strcmp(arguments->options[i].name, name) == 0)
			json_array_append_new(
				values, argument_string(arguments, arguments->options[i].value));
	return values;
}

int64_t option_integer(const struct arguments *arguments, const char *name, int64_t fallback)
{
	const char *text = option_text(arguments, name);
	if (text == NULL)
		return fallback;
	char *end;
	errno = 0;
	long long value = strtoll(text, &end, 10);
	if (errno != 0 || end == text || *end != '\0')
		usage_error(arguments, "--%s takes a whole number, not \"%s\"", name, text);
	return value;
}

int64_t option_duration(const struct arguments *arguments, const char *name)
{
	static const struct {
		const char *name;
		double ms;
	} units[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {"d", 86400e3}};
	const char *text = option_text(arguments, name);
	if (text == NULL)
		return 0;
	char *unit;
	double count = strtod(text, &unit);
	for (size_t i = 0; i < COUNT(units); i++) {
		double ms = count * units[i].ms;
		if (strcmp(unit, units[i].name) == 0 && ms >= 1 && ms < 1e15)
			return (int64_t)ms;
	}
	usage_error(arguments, "--%s takes a duration such as 500ms, 30s or 2h, not \"%s\"", name,
		    text);
}

static void add_pair(const struct arguments *arguments, json_t *pairs,
		     const struct given_option *option, bool from_environment)
{
	size_t length = strcspn(option->value, "=");
	auto_free char *key = mem_printf("%.*s", (int)length, option->value);
	bool bare = option->value[length] == '\0';
	if (length == 0 || !utf8_is_valid(key, length) || (bare && !from_environment))
		usage_error(arguments, "--%s takes NAME=VALUE, not \"%s\"", option->name,
			    option->value);
	const char *value = bare ? getenv(key) : option->value + length + 1;
	if (value == NULL)
		usage_error(arguments, "%s is not set here; use --%s %s=VALUE", key, option->name,
			    key);
	json_object_set_new(pairs, key, argument_string(arguments, value));
}

json_t *option_pairs(const struct arguments *arguments, const char *name, bool from_environment)
{
	json_t *pairs = option_given(arguments, name) ? json_object() : NULL;
	for (size_t i = 0; i < arguments->option_count; i++)
		if (strcmp(arguments->options[i].name, name) == 0)
			add_pair(arguments, pairs, &arguments->options[i], from_environment);
	return pairs;
}

const char *argument_id(const struct arguments *arguments, const char *text)
{
	if (!id_is_valid(text))
		usage_error(arguments,
			    "\"%.80s\" is not an id: use up to 63 letters, digits, '_', '.' and "
			    "'-', starting with a letter or digit",
			    text);
	return text;
}

json_t *argument_string(const struct arguments *arguments, const char *text)
{
	json_t *string = json_string(text);
	if (string == NULL)
		usage_error(arguments,
			    "\"%.80s\" is not UTF-8; write such bytes as $'\\xNN' in shell text",
			    text);
	return string;
}

json_t *option_values(const struct arguments *arguments, const char *name)
{
	json_t *pairs = option_pairs(arguments, name, false);
	const char *key;
	json_t *text;
	json_object_foreach (pairs, key, text) {
		json_t *value = json_loads(json_string_value(text), JSON_DECODE_ANY, NULL);
		if (value != NULL)
			json_object_set_new(pairs, key, value);
	}
	return pairs;
}
