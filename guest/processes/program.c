#include "guest/processes/program.h"

#include "base/fd.h"
#include "base/utf8.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel's limit on one argument, with its NUL. */
#define ARGUMENT_MAX (128 * KIB)

/* Each reads the command from PROGRAM_SCRIPT_FD, closes that, and leaves no variable behind. */
static const char bash_loader[] = "IFS= read -r -d '' BASH_EXECUTION_STRING <&3; exec 3<&-; "
				  "eval -- \"$BASH_EXECUTION_STRING\"";
static const char sh_loader[] = "eval \"exec 3<&-; $(command -p cat <&3)\"";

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

static int store_script(struct program *program, const char *command, struct error *err)
{
	program->script_fd = memfd_create("command", MFD_CLOEXEC);
	if (program->script_fd < 0 ||
	    fd_write_all(program->script_fd, command, strlen(command)) < 0 ||
	    lseek(program->script_fd, 0, SEEK_SET) < 0)
		return fail_errno(err, "cannot store the command");
	return 0;
}

static int build_shell_argv(struct program *program, const json_t *value, struct error *err)
{
	const char *command = plain_text(value, "the command", err);
	if (command == NULL)
		return -1;
	char *bash = find_bash();
	program->shell = bash != NULL ? bash : mem_strdup("/bin/sh");
	if (strlen(command) >= ARGUMENT_MAX) {
		if (store_script(program, command, err) < 0)
			return -1;
		command = bash != NULL ? bash_loader : sh_loader;
	}
	const char *name = bash != NULL ? "bash" : "sh";
	const char *argv[] = {program->shell, "-c", "--", command, name, NULL};
	program->argv = memcpy(mem_alloc(sizeof argv), argv, sizeof argv);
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

static int build_env(struct program *program, json_t *request, struct error *err)
{
	auto_json json_t *variables = default_variables(request);
	json_object_update(variables, json_object_get(request, "env"));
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

int program_build(struct program *program, json_t *request, struct error *err)
{
	*program = (struct program){.script_fd = -1};
	if (build_cwd(program, json_object_get(request, "cwd"), err) < 0 ||
	    build_env(program, request, err) < 0)
		return -1;
	const json_t *command = json_object_get(request, "command");
	if (json_is_string(command))
		return build_shell_argv(program, command, err);
	return build_argv(program, json_object_get(request, "argv"), err);
}

void program_free(struct program *program)
{
	for (char **entry = program->env; entry != NULL && *entry != NULL; entry++)
		free(*entry);
	free(program->env);
	free(program->argv);
	free(program->cwd);
	free(program->shell);
	fd_close(&program->script_fd);
}
