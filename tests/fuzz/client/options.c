/* The CLI's command lines. Each way to spell one reads the same, and a value means what it says. */
#include "base/utf8.h"
#include "clients/cli/command.h"
#include "clients/cli/help/help.h"
#include "tests/fuzz/client/terminal.h"
#include "tests/fuzz/fuzz.h"

#include <getopt.h>
#include <setjmp.h>

#define WORDS_MAX 32

__attribute__((noreturn)) void __real_exit(int status);
__attribute__((noreturn)) void __wrap_exit(int status);

static jmp_buf refusal;
static bool may_refuse;

/* A usage error comes back to the target. Any other exit is a finding of libFuzzer's. */
void __wrap_exit(int status)
{
	if (may_refuse && status == EXIT_USAGE)
		longjmp(refusal, 1);
	__real_exit(status);
}

void help_print_command(const struct command *command)
{
}

/* The words, and what they are to mean. */
struct line {
	char *words[WORDS_MAX + 3];
	int count;
	struct buf options;
	struct buf operands;
};

static void add_word(struct line *line, const char *start, const char *rest)
{
	line->words[line->count++] = mem_printf("%s%s", start, rest);
}

static void add_argument(struct line *line, uint8_t form, const char *text)
{
	static const struct {
		const char *start;
		bool stands_apart;
		bool has_flag;
	} forms[] = {{"--value=", false, false}, {"--value", true, false}, {"--val", true, false},
		     {"-v", true, false},        {"-v", false, false},     {"-fv", true, true}};
	form %= COUNT(forms) + 2;
	if (form >= COUNT(forms)) {
		const char *start = text[0] == '-' && text[1] != '\0' ? "./" : "";
		add_word(line, start, text);
		buf_printf(&line->operands, "%s%s\n", start, text);
		return;
	}
	bool stands_apart = forms[form].stands_apart || (form > 0 && text[0] == '\0');
	if (stands_apart)
		add_word(line, forms[form].start, "");
	add_word(line, stands_apart ? "" : forms[form].start, text);
	buf_printf(&line->options, "%svalue=%s\n", forms[form].has_flag ? "flag=\n" : "", text);
}

static void check_integer(const struct arguments *arguments, const char *text)
{
	CHECK(option_integer(arguments, "value", 0) == strtold(text, NULL));
}

static void check_duration(const struct arguments *arguments, const char *text)
{
	static const char units[] = " =1e3 ms=1 s=1e3 m=6e4 h=36e5 d=864e5";
	int64_t ms = option_duration(arguments, "value");
	auto_free char *entry = mem_printf(" %s=", text + strspn(text, "0123456789"));
	const char *unit = strstr(units, entry);
	CHECK(ms > 0);
	CHECK(unit == NULL || ms == strtoll(text, NULL, 10) * strtold(unit + strlen(entry), NULL));
}

static void check_id(const struct arguments *arguments, const char *text)
{
	const char *id = argument_id(arguments, text);
	CHECK(strchr(".-", id[0]) == NULL && strpbrk(id, "/?#% \r") == NULL && strlen(id) < 64);
}

static void check_unless_refused(void (*check)(const struct arguments *, const char *),
				 const struct arguments *arguments, const char *text)
{
	may_refuse = true;
	if (setjmp(refusal) == 0)
		check(arguments, text);
	may_refuse = false;
}

static void check_pair(const char *text)
{
	const char *equals = strchr(text, '=');
	if (equals == NULL || equals == text || !utf8_is_valid(text, strlen(text)))
		return;
	struct arguments one = {.options = &(struct given_option){"value", text},
				.option_count = 1};
	auto_json json_t *pairs = option_pairs(&one, "value", false);
	auto_free char *name = strndup(text, (size_t)(equals - text));
	CHECK(json_object_size(pairs) == 1 && json_text_is(pairs, name, equals + 1));
}

static void check_values(const struct arguments *arguments)
{
	const char *text = option_text(arguments, "value");
	if (text == NULL)
		return;
	auto_buf struct buf shown = {0};
	terminal_capture(&shown);
	check_unless_refused(check_integer, arguments, text);
	check_unless_refused(check_duration, arguments, text);
	check_unless_refused(check_id, arguments, text);
	check_pair(text);
	terminal_release();
}

static void check_meaning(const struct arguments *arguments, struct line *line)
{
	auto_buf struct buf options = {0};
	auto_buf struct buf operands = {0};
	for (size_t i = 0; i < arguments->option_count; i++)
		buf_printf(&options, "%s=%s\n", arguments->options[i].name,
			   arguments->options[i].value);
	for (size_t i = 0; i < arguments->operand_count; i++)
		buf_printf(&operands, "%s\n", arguments->operands[i]);
	for (char **word = arguments->argv; *word != NULL; word++)
		buf_printf(&operands, "argv %s\n", *word);
	CHECK(inputs_equal(input_of(&options), input_of(&line->options)));
	CHECK(inputs_equal(input_of(&operands), input_of(&line->operands)));
}

/* Each line is a byte for its form, and a text. After an empty line come the words after "--". */
static void run(struct input input)
{
	const struct command command = {
		.name = "a",
		.synopsis = "",
		.options = {{"value", 'v', "TEXT", ""}, {"flag", 'f', NULL, ""}, JSON_OPTION},
		.operands_max = WORDS_MAX + 1,
		.takes_argv = take_byte(&input) % 2};
	struct line line = {0};
	add_word(&line, command.name, "");
	for (bool has_ended = false; input.length > 0 && line.count < WORDS_MAX;) {
		auto_free char *text = take_text(&input);
		if (has_ended) {
			add_word(&line, "", text);
			buf_printf(&line.operands, "%s%s\n", command.takes_argv ? "argv " : "",
				   text);
		} else if (text[0] == '\0') {
			add_word(&line, "--", "");
			has_ended = true;
		} else {
			add_argument(&line, (uint8_t)text[0], text + 1);
		}
	}

	struct arguments arguments;
	optind = 0;
	arguments_parse(&arguments, &command, line.count, line.words);
	check_meaning(&arguments, &line);
	check_values(&arguments);
	arguments_free(&arguments);
	for (int i = 0; i < line.count; i++)
		free(line.words[i]);
	buf_free(&line.options);
	buf_free(&line.operands);
}

static const struct input seeds[] = {
	SEED("16box\n1--\n5-h\n6-\n0A=b=c\n\n--help\n--\n"),
	SEED("04\n290m\n\n-v"),
	SEED("039223372036854775807"),
	SEED("041.5e3ms"),
	{0},
};

FUZZ_TARGET(cli_options, .run = run, .short_run = 2000, .seeds = seeds, .words = "-- nan inf 0x")
