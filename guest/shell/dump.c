#include "guest/shell/dump.h"

#include "base/utf8.h"

#include <string.h>

/* In the order in which they are printed, with a NUL between them. */
enum section {
	SECTION_CWD,
	SECTION_UMASK,
	SECTION_OPTIONS,
	SECTION_SHOPTS,
	SECTION_DIRS,
	SECTION_VARIABLES,
	SECTION_ALIASES,
	SECTION_FUNCTION_NAMES,
	SECTION_FUNCTIONS,
	SECTION_END,
	SECTION_COUNT
};

#define OWN_PREFIX "__sandbar_"
#define DECLARE "declare -"

static const char bash_variables[] =
	" _ BASH BASHOPTS BASHPID BASH_ALIASES BASH_ARGC BASH_ARGV BASH_ARGV0 BASH_CMDS"
	" BASH_COMMAND BASH_EXECUTION_STRING BASH_LINENO BASH_MONOSECONDS BASH_REMATCH BASH_SOURCE"
	" BASH_SUBSHELL BASH_TRAPSIG BASH_VERSINFO BASH_VERSION BASH_XTRACEFD COMP_WORDBREAKS"
	" COPROC COPROC_PID DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HISTCMD LINENO"
	" OPTARG OPTIND PIPESTATUS PPID PWD RANDOM SECONDS SHELLOPTS SHLVL SRANDOM UID ";
/* Bash sets these too, but never exports them. */
static const char window_variables[] = " COLUMNS LINES ";
static const char passing_options[] = " errexit noexec onecmd verbose xtrace extdebug ";

static bool is_listed(const char *list, const char *name, size_t length)
{
	for (const char *at = list + 1;
	     length > 0 && (at = memmem(at, strlen(at), name, length)) != NULL; at++)
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

const char *state_name(const char *key, const char *kind)
{
	return text_starts_with(key, kind) ? key + strlen(kind) : NULL;
}

static bool has_flag(const char *declaration, char flag)
{
	if (!text_starts_with(declaration, DECLARE))
		return false;
	const char *flags = declaration + strlen(DECLARE);
	return memchr(flags, flag, strcspn(flags, " ")) != NULL;
}

bool state_is_exported(const char *key, const char *text)
{
	if (text_starts_with(key, STATE_VARIABLE))
		return text_starts_with(text, "export ") || has_flag(text, 'x');
	const char *last_line = strrchr(text, '\n');
	return text_starts_with(key, STATE_FUNCTION) && last_line != NULL &&
	       has_flag(last_line + 1, 'x');
}

static void put(json_t *state, const char *kind, const char *name, size_t name_length,
		const char *text, size_t length)
{
	auto_buf struct buf key = {0};
	auto_buf struct buf value = {0};
	buf_append_text(&key, kind);
	utf8_escape_name(&key, name, name_length);
	utf8_escape_name(&value, text, length);
	json_object_set_new_nocheck(state, buf_text(&key), json_string_nocheck(buf_text(&value)));
}

static void read_line(json_t *state, const char *key, const char *text)
{
	size_t length = strlen(text);
	if (length > 1)
		put(state, key, "", 0, text, length - 1);
}

static void read_options(json_t *state, const char *kind, const char *names)
{
	for (size_t length; *names != '\0'; names += length + (names[length] == ':')) {
		length = strcspn(names, ":");
		if (length > 0 && !is_listed(passing_options, names, length))
			put(state, kind, names, length, "on", 2);
	}
}

/* Up to the first newline outside quotes. */
static size_t statement_length(const char *text)
{
	const char *at = text;
	bool escapes = true;
	for (char quote = 0; *at != '\0' && (*at != '\n' || quote != 0); at++) {
		if (*at == '\\' && escapes && at[1] != '\0') {
			at++;
		} else if (*at == quote) {
			quote = 0;
			escapes = true;
		} else if (quote == 0 && *at == '$' && at[1] == '\'') {
			quote = *++at;
		} else if (quote == 0 && (*at == '\'' || *at == '"')) {
			quote = *at;
			escapes = quote == '"';
		}
	}
	return (size_t)(at - text);
}

/* Appends "declare -FLAGS" without readonly and the mark of locals.bash. Returns what follows it.
 */
static const char *copy_flags(struct buf *out, const char *declaration)
{
	buf_append_text(out, DECLARE);
	const char *flag = declaration + strlen(DECLARE);
	for (; *flag != ' ' && *flag != '\n' && *flag != '\0'; flag++)
		if (*flag != 'r' && *flag != 't')
			buf_append_u8(out, (uint8_t)*flag);
	if (flag[-1] != '-' && out->data[out->length - 1] == '-')
		buf_append_u8(out, '-');
	return flag;
}

static void read_variable(json_t *state, const char *text, size_t length)
{
	auto_buf struct buf declaration = {0};
	const char *rest = text_starts_with(text, DECLARE) ? copy_flags(&declaration, text) : text;
	buf_append(&declaration, rest, length - (size_t)(rest - text));
	const char *name = memchr(rest, ' ', length - (size_t)(rest - text));
	if (name == NULL)
		return;
	name++;
	size_t name_length = strcspn(name, "=\n");
	const char *clean = buf_text(&declaration);
	bool says_nothing = name[name_length] != '=' && has_flag(clean, '-');
	if (says_nothing || text_starts_with(name, OWN_PREFIX) ||
	    is_listed(bash_variables, name, name_length) ||
	    (is_listed(window_variables, name, name_length) && !has_flag(clean, 'x')))
		return;
	put(state, STATE_VARIABLE, name, name_length, clean, declaration.length);
}

static void read_alias(json_t *state, const char *text, size_t length)
{
	const char *name = text + (text_starts_with(text, "alias ") ? strlen("alias ") : 0);
	name += text_starts_with(name, "-- ") ? strlen("-- ") : 0;
	put(state, STATE_ALIAS, name, strcspn(name, "=\n"), name, length - (size_t)(name - text));
}

static void read_statements(json_t *state, const char *text,
			    void (*read)(json_t *state, const char *text, size_t length))
{
	for (size_t length; *text != '\0'; text += length + (text[length] == '\n')) {
		length = statement_length(text);
		read(state, text, length);
	}
}

static const char *next_line(const char *text)
{
	const char *end = strchrnul(text, '\n');
	return end + (*end == '\n');
}

/* In a line of `declare -F`. */
static char *function_name(const char *line)
{
	const char *end = strchrnul(line, '\n');
	const char *space = memrchr(line, ' ', (size_t)(end - line));
	return space == NULL ? NULL : mem_printf("%.*s", (int)(end - space - 1), space + 1);
}

/* A body cannot be skipped without parsing it, so it ends where the next function begins. */
static const char *find_function(const char *text, const char *name)
{
	auto_free char *heading = mem_printf("\n%s () \n{ \n", name);
	auto_free char *keyword_heading = mem_printf("\nfunction %s () \n{ \n", name);
	const char *found = strstr(text, heading);
	if (found == NULL)
		found = strstr(text, keyword_heading);
	return found != NULL ? found + 1 : text + strlen(text);
}

static void read_function(json_t *state, const char *name, const char *text, size_t length)
{
	if (length == 0 || text_starts_with(name, OWN_PREFIX))
		return;
	/* Its attributes, if it has any, are a last line of their own. */
	const char *newline = memrchr(text, '\n', length - 1);
	const char *rest = text;
	auto_buf struct buf definition = {0};
	if (newline != NULL && text_starts_with(newline + 1, DECLARE "f")) {
		buf_append(&definition, text, (size_t)(newline - text));
		rest = text + length - 1;
		if (has_flag(newline + 1, 'x'))
			buf_printf(&definition, "\n" DECLARE "fx %s", name);
	}
	buf_append(&definition, rest, length - 1 - (size_t)(rest - text));
	put(state, STATE_FUNCTION, name, strlen(name), buf_text(&definition), definition.length);
}

static void read_functions(json_t *state, const char *names, const char *text)
{
	for (; *names != '\0'; names = next_line(names)) {
		auto_free char *name = function_name(names);
		auto_free char *next = function_name(next_line(names));
		const char *end = next != NULL ? find_function(text, next) : text + strlen(text);
		if (name != NULL)
			read_function(state, name, text, (size_t)(end - text));
		text = end;
	}
}

json_t *dump_parse(struct buf *dump)
{
	const char *sections[SECTION_COUNT];
	const char *at = buf_text(dump);
	const char *end = at + dump->length;
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		if (at > end)
			return NULL;
		sections[i] = at;
		at += strlen(at) + 1;
	}
	if (strcmp(sections[SECTION_END], "end") != 0)
		return NULL;

	json_t *state = json_object();
	read_line(state, STATE_CWD, sections[SECTION_CWD]);
	read_line(state, STATE_UMASK, sections[SECTION_UMASK]);
	read_line(state, STATE_DIRS, sections[SECTION_DIRS]);
	read_options(state, STATE_OPTION, sections[SECTION_OPTIONS]);
	read_options(state, STATE_SHOPT, sections[SECTION_SHOPTS]);
	read_statements(state, sections[SECTION_VARIABLES], read_variable);
	read_statements(state, sections[SECTION_ALIASES], read_alias);
	read_functions(state, sections[SECTION_FUNCTION_NAMES], sections[SECTION_FUNCTIONS]);
	return state;
}
