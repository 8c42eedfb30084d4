/* A command, and its parsed command line. main.c has the table, and commands/ the commands. */
#pragma once

#include "base/json.h"
#include "clients/cli/endpoint.h"

#define EXIT_USAGE 2
/* From a command that passes on a process's status, when there is none to pass on. */
#define EXIT_NO_STATUS 255

#define OPTIONS_MAX 24
#define EXAMPLES_MAX 4

struct command_option {
	const char *name;
	char letter;       /* optional */
	const char *value; /* as in a synopsis; NULL for a flag */
	const char *help;
};

#define JSON_OPTION                                                                                \
	{                                                                                          \
		"json", 0, NULL, "print the result as JSON"                                        \
	}

struct example {
	const char *purpose;
	const char *line;
};

struct arguments;

struct command {
	const char *name;
	/* Completion reads it: a word in lower case stands for itself, and help/candidates.c knows
	 * others, such as SANDBOX. */
	const char *synopsis;
	const char *summary;
	struct command_option options[OPTIONS_MAX]; /* up to the first without a name */
	struct example examples[EXAMPLES_MAX + 1];
	size_t operands_min;
	size_t operands_max;
	/* What follows "--" is a program and its arguments. */
	bool takes_argv;
	/* It exits with a process's status, so its own failures are EXIT_NO_STATUS. */
	bool passes_status;
	/* Returns the exit status, or -1 after filling `err`. */
	int (*run)(const struct arguments *arguments, struct endpoint *endpoint, struct error *err);
};

struct given_option {
	const char *name;
	const char *value;
};

struct arguments {
	const struct command *command;
	struct given_option *options;
	size_t option_count;
	const char **operands;
	size_t operand_count;
	char **argv; /* ends with NULL */
};

/* argv[0] is the command's name. Exits after --help. This and the functions below exit on a usage
 * error. */
void arguments_parse(struct arguments *arguments, const struct command *command, int argc,
		     char **argv);
void arguments_free(struct arguments *arguments);
__attribute__((noreturn)) void usage_error(const struct arguments *arguments, const char *format,
					   ...) PRINTF(2, 3);

bool option_given(const struct arguments *arguments, const char *name);
/* The last value given, or NULL. */
const char *option_text(const struct arguments *arguments, const char *name);
/* An array of every value given. */
json_t *option_list(const struct arguments *arguments, const char *name);
int64_t option_integer(const struct arguments *arguments, const char *name, int64_t fallback);
/* A positive duration in milliseconds, or 0 if the option is absent. */
int64_t option_duration(const struct arguments *arguments, const char *name);
/* An object from every NAME=VALUE given, or NULL if there is none. With `from_environment`, a bare
 * NAME takes our own variable's value. */
json_t *option_pairs(const struct arguments *arguments, const char *name, bool from_environment);
/* The same, where a value that is JSON, such as a number, is taken as that. */
json_t *option_values(const struct arguments *arguments, const char *name);

/* Returns `text`, having checked that it is an id, and so safe in a path. */
const char *argument_id(const struct arguments *arguments, const char *text);
json_t *argument_string(const struct arguments *arguments, const char *text);

extern const struct command audit_command, tenant_command, token_command, ui_command;
extern const struct command export_command, fork_command, resume_command, rollback_command,
	set_command, snapshot_command, suspend_command;
extern const struct command apply_command, attach_command, cp_command, create_command, diff_command,
	doctor_command, down_command, egress_command, exec_command, forward_command, kill_command,
	logs_command, ls_command, mcp_command, ps_command, relay_command, rm_command, run_command,
	secret_command, setup_command, shell_command, sync_command, template_command;
