/* Turns a START request into the arguments, environment and directory of a program. */
#pragma once

#include "base/json.h"

/* The descriptor at which the program expects `script_fd`. It closes it before the command runs. */
#define PROGRAM_SCRIPT_FD 3

struct program {
	const char **argv;
	char **env;
	char *cwd;     /* NULL for the guest's own */
	int script_fd; /* holds a command too long to be an argument; otherwise -1 */
	char *shell;
};

/* The program points into `request`. Free it even after a failure. */
int program_build(struct program *program, json_t *request, struct error *err);
void program_free(struct program *program);
