/* From a START to a program, which is never run. It gets the words that were asked for, and in a
 * session's script they are all quoted. */
#include "base/fd.h"
#include "guest/network/presets.h"
#include "guest/processes/program.h"
#include "tests/fuzz/disk.h"

#include <sys/stat.h>
#include <unistd.h>

/* In no script of ours. */
#define MARK '\1'

void presets_restore(void)
{
}

/* Each line is a letter for the member, a name if it has one, a space, and a text. */
static json_t *take_request(struct input *input)
{
	json_t *request = json_pack("{s:[], s:{}, s:{}}", "argv", "env", "state");
	while (input->length > 0) {
		struct input line = take_line(input);
		uint8_t letter = take_byte(&line);
		auto_free char *name = input_text(take_until(&line, ' '));
		json_t *text = json_from_bytes(line.data, line.length);
		if (letter == 'a')
			json_array_append_new(json_object_get(request, "argv"), text);
		else if (letter == 'e' || letter == 's')
			json_object_set_new(
				json_object_get(request, letter == 'e' ? "env" : "state"), name,
				text);
		else
			json_object_set_new(request, name, text);
	}
	return request;
}

static bool is_exactly(const json_t *value, const char *text)
{
	return json_string_length(value) == strlen(text) &&
	       strcmp(json_string_value(value), text) == 0;
}

static void check_argv(const struct program *program, const json_t *request)
{
	const json_t *words = json_object_get(request, "argv");
	const char *command = json_get_text(request, "command", NULL);
	size_t count = 0;
	for (; program->argv[count] != NULL; count++)
		CHECK(command != NULL ||
		      is_exactly(json_array_get(words, count), program->argv[count]));
	if (command == NULL) {
		CHECK(count > 0 && count == json_array_size(words));
		return;
	}
	const char *given = program->argv[count - 2];
	size_t length = json_string_length(json_object_get(request, "command"));
	CHECK(strcmp(program->argv[count - 3], "--") == 0 && strlen(given) >= length &&
	      strcmp(given + strlen(given) - length, command) == 0);
}

static void check_env(const struct program *program, json_t *request)
{
	auto_json json_t *given = json_object();
	for (char **entry = program->env; *entry != NULL; entry++) {
		auto_free char *name = strndup(*entry, strcspn(*entry, "="));
		CHECK(name[0] != '\0' && json_object_get(given, name) == NULL);
		json_object_set_new(given, name, json_string(*entry + strlen(name) + 1));
	}
	const char *name;
	json_t *value;
	json_object_foreach (json_object_get(request, "env"), name, value)
		CHECK(json_equal(value, json_object_get(given, name)) ||
		      (program->session_fd >= 0 &&
		       (text_starts_with(name, "BASH_") || strcmp(name, "POSIXLY_CORRECT") == 0)));
}

static void check_quoted(int script)
{
	auto_buf struct buf text = {0};
	CHECK(fd_read_all(script, &text, 16 * MIB) == 0 && strlen(buf_text(&text)) == text.length);
	char quote = 0;
	for (const char *at = buf_text(&text); *at != '\0'; at++) {
		CHECK(*at != MARK || quote == '\'');
		if (*at == '\\' && quote != '\'')
			at++;
		else if (*at == quote)
			quote = 0;
		else if (quote == 0 && (*at == '\'' || *at == '"'))
			quote = *at;
	}
	CHECK(quote == 0);
}

/* The first byte says whether there is a bash, and a session. */
static void run(struct input input)
{
	uint8_t choices = take_byte(&input);
	if (choices & 1)
		CHECK(mkdir("/bin", 0755) == 0 && mkdir("/bin/bash", 0755) == 0);
	auto_json json_t *request = take_request(&input);
	char **real_environment = environ;
	environ = (char *[]){"PATH=/usr/local/bin:", "PWD=/", "POSIXLY_CORRECT=", NULL};
	struct program program;
	struct error err;
	int result = program_build(&program, request, choices & 2 ? "/saved" : NULL, &err);
	environ = real_environment;
	CHECK(result == 0 || err.code == E_INVALID);
	if (result == 0) {
		check_argv(&program, request);
		check_env(&program, request);
		if (program.session_fd >= 0)
			check_quoted(program.session_fd);
	}
	program_free(&program);
}

static const struct input seeds[] = {
	SEED("0a ls\na -l\neA b=c\n.cwd /a\xef\xbf\xbd"
	     "ff"),
	SEED("1.command -x\0y"),
	SEED("0a a\neA=B c"),
	SEED("2.command a\nscwd /\1'\1\nsvariable:\1'\1 A='\1'"),
	SEED("3.command . a\nscwd /a/\1'\1\nsdirs '\1'\nsumask \1\nsfunction:f \1'\1\nsalias:a \1\n"
	     "soption:\1 on\nsshopt:\1 off\nsvariable:POSIXLY_CORRECT \1\neBASH_ENV \1'\1"),
	{0},
};

FUZZ_TARGET(start_request, .run = run, .short_run = 600, .seeds = seeds,
	    .words = "\1 '\1 \\' \xef\xbf\xbd"
		     "27 \xef\xbf\xbd"
		     "00",
	    .is_confined = true)
