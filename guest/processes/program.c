#include "guest/processes/program.h"

#include "base/fd.h"
#include "base/utf8.h"
#include "guest/network/presets.h"
#include "guest/shell/script.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each reads the command from PROGRAM_SCRIPT_FD, closes what it was given, and leaves no variable
 * behind. */
static const char bash_loader[] = "IFS= read -r -d '' BASH_EXECUTION_STRING <&5; "
				  "exec 3<&- 4<&- 5<&-; "
				  "eval -- \"$BASH_EXECUTION_STRING\"";
static const char sh_loader[] = "eval \"exec 3<&- 4<&- 5<&-; $(command -p cat <&5)\"";
static const char sh_prefix[] = ". " SCRIPT_PATH "; ";

static const char *plain_text(const json_t *value, const char *what, struct error *err)
{
	const char *text = json_string_value(value);
	if (text != NULL && strlen(text) == json_string_length(value))
		return text;
	fail(err, E_INVALID, "%s must be text with no NUL in it", what);
	return NULL;
}

/* Looks in the guest's PATH, so that a request which sets its own still gets a shell. */
static char *find_bash(void)
{
	const char *path = getenv("PATH");
	auto_free char *directories = mem_printf("/bin:/usr/bin:%s", path != NULL ? path : "");
	for (char *rest = directories; rest != NULL;) {
		char *candidate = mem_printf("%s/bash", strsep(&rest, ":"));
		if (candidate[0] == '/' && access(candidate, X_OK) == 0)
			return candidate;
		free(candidate);
	}
	return NULL;
}

static int store_script(int *fd, const char *text, struct error *err)
{
	*fd = memfd_create("script", MFD_CLOEXEC);
	if (*fd < 0 || fd_write_all(*fd, text, strlen(text)) < 0 || lseek(*fd, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot store the command");
	return 0;
}

static int build_shell_argv(struct program *program, json_t *request, const char *save_path,
			    json_t *variables, struct error *err)
{
	const char *command = plain_text(json_object_get(request, "command"), "the command", err);
	if (command == NULL)
		return -1;
	char *bash = find_bash();
	program->shell = bash != NULL ? bash : mem_strdup("/bin/sh");
	if (strlen(command) + strlen(sh_prefix) >= PROGRAM_ARGUMENT_MAX) {
		if (store_script(&program->script_fd, command, err) < 0)
			return -1;
		command = bash != NULL ? bash_loader : sh_loader;
	}
	auto_buf struct buf script = {0};
	if (save_path != NULL && bash != NULL) {
		script_for_bash(&script, request, save_path, variables);
	} else if (save_path != NULL) {
		script_for_sh(&script, request, save_path);
		command = program->command = mem_printf("%s%s", sh_prefix, command);
	}
	if (save_path != NULL && store_script(&program->session_fd, buf_text(&script), err) < 0)
		return -1;
	/* With SSH_CLIENT set, bash would otherwise read .bashrc instead of BASH_ENV. */
	const char *bash_argv[] = {program->shell, "--norc", "-c", "--", command, "bash", NULL};
	const char *sh_argv[COUNT(bash_argv)] = {program->shell, "-c", "--", command, "sh"};
	program->argv = memcpy(mem_alloc(sizeof bash_argv), bash != NULL ? bash_argv : sh_argv,
			       sizeof bash_argv);
	return 0;
}

static int build_argv(struct program *program, const json_t *arguments, struct error *err)
{
	size_t count = json_array_size(arguments);
	if (count == 0)
		return fail(err, E_INVALID, "there is nothing to run: give a command or an argv");
	program->argv = mem_alloc((count + 1) * sizeof(char *));
	for (size_t i = 0; i < count; i++) {
		program->argv[i] = plain_text(json_array_get(arguments, i), "an argument", err);
		if (program->argv[i] == NULL)
			return -1;
	}
	return 0;
}

/* The guest's own variables, and those that follow from the request. */
static json_t *default_variables(const json_t *request)
{
	json_t *variables = json_object();
	for (char **entry = environ; *entry != NULL; entry++) {
		auto_free char *name = mem_strdup(*entry);
		char *value = name;
		strsep(&value, "=");
		if (value != NULL)
			json_object_set_new_nocheck(variables, name, json_string_nocheck(value));
	}
	if (json_is_string(json_object_get(request, "cwd")))
		json_object_del(variables, "PWD");
	if (json_is_object(json_object_get(request, "tty")))
		json_object_set_new(variables, "TERM", json_string("xterm-256color"));
	return variables;
}

static int build_env(struct program *program, json_t *variables, struct error *err)
{
	program->env = mem_alloc((json_object_size(variables) + 1) * sizeof(char *));
	size_t count = 0;
	const char *name;
	json_t *value;
	json_object_foreach (variables, name, value) {
		if (name[0] == '\0' || strchr(name, '=') != NULL)
			return fail(err, E_INVALID, "\"%s\" cannot be the name of a variable",
				    name);
		const char *text = plain_text(value, "its value", err);
		if (text == NULL)
			return error_wrap(err, "cannot set %s", name);
		program->env[count++] = mem_printf("%s=%s", name, text);
	}
	return 0;
}

static int build_cwd(struct program *program, const json_t *value, struct error *err)
{
	if (value == NULL || json_is_null(value))
		return 0;
	const char *text = plain_text(value, "the directory", err);
	if (text == NULL)
		return -1;
	auto_buf struct buf path = {0};
	utf8_unescape_name(&path, text);
	program->cwd = mem_strdup(buf_text(&path));
	return 0;
}

int program_build(struct program *program, json_t *request, const char *save_path,
		  struct error *err)
{
	*program = (struct program){.script_fd = -1, .session_fd = -1};
	presets_restore();
	auto_json json_t *variables = default_variables(request);
	json_object_update(variables, json_object_get(request, "env"));
	int result = json_is_string(json_object_get(request, "command"))
			     ? build_shell_argv(program, request, save_path, variables, err)
			     : build_argv(program, json_object_get(request, "argv"), err);
	if (result < 0 || build_cwd(program, json_object_get(request, "cwd"), err) < 0)
		return -1;
	return build_env(program, variables, err);
}

void program_free(struct program *program)
{
	for (char **entry = program->env; entry != NULL && *entry != NULL; entry++)
		free(*entry);
	free(program->env);
	free(program->argv);
	free(program->cwd);
	free(program->shell);
	free(program->command);
	fd_close(&program->script_fd);
	fd_close(&program->session_fd);
}
