#include "guest/shell/script.h"

#include "base/utf8.h"
#include "guest/embed.h"
#include "guest/shell/dump.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

EMBED(bash_dump, "guest/shell/dump.bash");
EMBED(bash_locals, "guest/shell/locals.bash");
EMBED(bash_trap, "guest/shell/trap.bash");
static const char sh_dump[] = "\\command pwd; \\command printf '\\0\\0\\0\\0\\0'; \\export -p; "
			      "\\command printf '\\0\\0\\0\\0end'";

/* Error messages name the place where a function was defined. For one defined by an imported
 * function that is "environment", as it is for one defined by the command. */
#define DEFINE "__sandbar_define"
/* Set in the environment, it would keep bash from reading BASH_ENV. */
#define POSIX_VARIABLE "POSIXLY_CORRECT"

static void add_command(struct buf *script, const char *command, const char *argument)
{
	buf_append_text(script, command);
	buf_append_quoted(script, argument);
	buf_append_u8(script, '\n');
}

/* The same, silently, for an argument from the state. NULL adds nothing. */
static void add_loading(struct buf *script, const char *command, const char *escaped)
{
	if (escaped == NULL)
		return;
	auto_buf struct buf argument = {0};
	utf8_unescape_name(&argument, escaped);
	buf_append_text(script, "2>/dev/null ");
	add_command(script, command, buf_text(&argument));
}

/* A command meant for a directory that is gone could do harm in any other. So the directory is
 * made, entered and removed, which leaves the shell where a long-lived one would be. */
static void enter_deleted_directory(struct buf *script, const char *directory)
{
	buf_append_text(script, "command -p mkdir -p -- ");
	buf_append_quoted(script, directory);
	buf_append_text(script, " && cd -- ");
	buf_append_quoted(script, directory);
	buf_append_text(script, " && command -p rmdir --");
	auto_free char *missing = mem_strdup(directory);
	for (char *slash; (slash = strrchr(missing, '/')) != NULL && access(missing, F_OK) < 0;
	     *slash = '\0') {
		buf_append_u8(script, ' ');
		buf_append_quoted(script, missing);
	}
}

static void load_directory(struct buf *script, const json_t *request, const json_t *state)
{
	const char *escaped = json_get_text(state, STATE_CWD, NULL);
	if (escaped == NULL || json_object_get(request, "cwd") != NULL)
		return;
	auto_buf struct buf directory = {0};
	utf8_unescape_name(&directory, escaped);
	buf_append_text(script, "cd -- ");
	buf_append_quoted(script, buf_text(&directory));
	buf_printf(script, " 2>/dev/null || { printf %c >&%d; { ", SCRIPT_DIRECTORY_GONE,
		   SCRIPT_BASELINE_FD);
	if (access(buf_text(&directory), F_OK) < 0)
		enter_deleted_directory(script, buf_text(&directory));
	else
		buf_append_text(script, "false");
	buf_append_text(script, "; } 2>/dev/null || { echo \"$0: the session's directory cannot be "
				"entered, so nothing was run\" >&2; exit 126; }; }\n");
}

static void load_variable(struct buf *script, const char *name, const json_t *value)
{
	add_loading(script, "unset -v -- ", name);
	if (json_string_length(value) > 0)
		add_loading(script, "command eval ", json_string_value(value));
}

static void load_variables(struct buf *script, json_t *state)
{
	/* Our own cd has set it. */
	buf_append_text(script, "unset -v OLDPWD\n");
	const char *key;
	json_t *value;
	json_object_foreach (state, key, value) {
		const char *name = state_name(key, STATE_VARIABLE);
		if (name != NULL && strcmp(name, POSIX_VARIABLE) != 0)
			load_variable(script, name, value);
	}
}

/* Returns how many entries are of that kind. */
static size_t load_each(struct buf *script, json_t *state, const char *kind, const char *command)
{
	size_t count = 0;
	const char *key;
	json_t *value;
	json_object_foreach (state, key, value)
		if (state_name(key, kind) != NULL) {
			add_loading(script, command, json_string_value(value));
			count++;
		}
	return count;
}

static void load_options(struct buf *script, json_t *state, const char *kind, const char *on,
			 const char *off)
{
	const char *key;
	json_t *value;
	json_object_foreach (state, key, value)
		add_loading(script, json_text_is(state, key, "on") ? on : off,
			    state_name(key, kind));
}

static void load_directory_stack(struct buf *script, const json_t *state)
{
	const char *directories = json_get_text(state, STATE_DIRS, NULL);
	if (directories == NULL)
		return;
	auto_free char *assignment = mem_printf("set -- %s", directories);
	add_loading(script, "eval ", assignment);
	buf_append_text(script, "while (($#)); do pushd -n -- \"${!#}\"; set -- \"${@:1:$#-1}\"; "
				"done >/dev/null 2>&1\n");
}

static bool may_set_trap(const char *text)
{
	for (const char *dot = text; (dot = strchr(dot, '.')) != NULL; dot++)
		if (isblank((uint8_t)dot[1]) && (dot == text || strchr(" \t\n;&|(){", dot[-1])))
			return true;
	return strstr(text, "trap") || strstr(text, "source") || strstr(text, "eval");
}

bool script_wraps_trap(json_t *request)
{
	json_t *state = json_object_get(request, "state");
	const char *key;
	json_t *value;
	json_object_foreach (state, key, value)
		if (may_set_trap(json_get_text(state, key, "")))
			return true;
	return may_set_trap(json_get_text(request, "command", ""));
}

static void define_trap_function(struct buf *script, const char *save)
{
	add_command(script, "__sandbar_save=", save);
	add_command(script, DEFINE " ", bash_trap);
}

/* Bash takes these two before it reads the script, so the script sets them. */
static void take_over_variables(struct buf *script, json_t *variables)
{
	buf_append_text(script, "unset -v BASH_ENV\n");
	const char *own = json_get_text(variables, "BASH_ENV", NULL);
	if (own != NULL) {
		add_command(script, "export BASH_ENV=", own);
		buf_append_text(script, "[[ -r $BASH_ENV ]] && . \"$BASH_ENV\"\n");
	}
	json_object_set_new(variables, "BASH_ENV", json_string(SCRIPT_PATH));
	json_object_del(variables, POSIX_VARIABLE);
}

static void load_posix_variable(struct buf *script, const json_t *state, const char *inherited)
{
	const json_t *saved = json_object_get(state, STATE_VARIABLE POSIX_VARIABLE);
	if (saved != NULL)
		add_loading(script, "builtin eval ", json_string_value(saved));
	else if (inherited != NULL)
		add_command(script, "builtin export " POSIX_VARIABLE "=", inherited);
}

/* Bash is slow to read even what it skips, so comments and indentation are left out. */
static void append_code(struct buf *script, const char *code)
{
	for (size_t length; *code != '\0'; code += length + 1) {
		code += strspn(code, "\t");
		length = strcspn(code, "\n");
		if (code[0] != '#')
			buf_append(script, code, length + 1);
	}
}

static char *saving_code(const char *save_path)
{
	auto_buf struct buf locals = {0};
	auto_buf struct buf code = {0};
	append_code(&locals, bash_locals);
	/* A child that is signalled as it forks runs the trap too. */
	buf_append_text(
		&code, "{ \\builtin trap -- - DEBUG ERR RETURN; \\builtin trap -- '' XFSZ\n"
		       "[[ $BASHPID != \"${__sandbar_saver-$$}\" ]] || { [[ ! ${FUNCNAME-} ]] || ");
	add_command(&code, "\\builtin eval ", buf_text(&locals));
	buf_append_text(&code, "{\n");
	append_code(&code, bash_dump);
	buf_printf(&code, "} >|%s; } || \\builtin :; } >/dev/null 2>&1", save_path);
	return mem_strdup(buf_text(&code));
}

/* Functions may hide builtins, so they come after all that cannot be written with `builtin`. The
 * last part is one group, which is parsed whole before aliases are turned on. */
void script_for_bash(struct buf *script, json_t *request, const char *save_path, json_t *variables)
{
	json_t *state = json_object_get(request, "state");
	auto_free char *posix = mem_strdup(json_get_text(variables, POSIX_VARIABLE, NULL));
	auto_free char *save = saving_code(save_path);

	buf_printf(script, "exec %d<&-\n", SCRIPT_FD);
	take_over_variables(script, variables);
	load_directory(script, request, state);
	load_directory_stack(script, state);
	add_loading(script, "umask -- ", json_get_text(state, STATE_UMASK, NULL));
	load_variables(script, state);

	buf_append_text(script, "shopt -s extglob\n");
	bool wraps_trap = script_wraps_trap(request);
	if (wraps_trap)
		define_trap_function(script, save);
	if (load_each(script, state, STATE_FUNCTION, DEFINE " ") > 0 || wraps_trap)
		json_object_set_new(variables, "BASH_FUNC_" DEFINE "%%",
				    json_string("() { builtin eval -- \"$1\"; }"));
	load_each(script, state, STATE_ALIAS, "builtin eval '\\builtin alias --' ");

	buf_append_text(script, "{ builtin unset -f " DEFINE "\nbuiltin shopt -u extglob\n"
				"builtin shopt -s expand_aliases\n");
	load_posix_variable(script, state, posix);
	load_options(script, state, STATE_OPTION, "builtin set -o ", "builtin set +o ");
	load_options(script, state, STATE_SHOPT, "builtin shopt -s ", "builtin shopt -u ");

	if (!json_get_bool(request, "knows_baseline")) {
		buf_append_text(script, "{\n");
		append_code(script, bash_dump);
		buf_printf(script, "} >&%d\n", SCRIPT_BASELINE_FD);
	}
	buf_append_text(script, "builtin trap -- ");
	buf_append_quoted(script, save);
	buf_printf(script, " EXIT\n} 2>/dev/null; command exec %d>&-; builtin : \"$BASH\"\n",
		   SCRIPT_BASELINE_FD);
}

void script_for_sh(struct buf *script, json_t *request, const char *save_path)
{
	json_t *state = json_object_get(request, "state");
	auto_free char *save = mem_printf("{ { %s; } >|%s || :; } 2>/dev/null", sh_dump, save_path);
	buf_printf(script, "exec %d<&-\n", SCRIPT_FD);
	load_directory(script, request, state);
	load_variables(script, state);
	buf_printf(script, "{ { %s; } >&%d\ntrap ", sh_dump, SCRIPT_BASELINE_FD);
	buf_append_quoted(script, save);
	buf_printf(script, " EXIT\n} 2>/dev/null; exec %d>&-\n", SCRIPT_BASELINE_FD);
}
