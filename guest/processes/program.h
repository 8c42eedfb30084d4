/* Turns a START request into the arguments, environment and directory of a program. */
#pragma once

#include "base/json.h"

/* The descriptor at which the program expects `script_fd`. It closes it before the command runs. */
#define PROGRAM_SCRIPT_FD 5
/* The kernel's limit on one argument or variable, with its NUL. */
#define PROGRAM_ARGUMENT_MAX (128 * KIB)

struct program {
	const char **argv;
	char **env;
	char *cwd;      /* NULL for the guest's own */
	int script_fd;  /* holds a command too long to be an argument; otherwise -1 */
	int session_fd; /* holds the script of guest/shell/script.h; otherwise -1 */
	char *shell;
	char *command; /* if it had to be put together */
};

/* The program points into `request`. Free it even after a failure. `save_path` is NULL outside a
 * session. */
int program_build(struct program *program, json_t *request, const char *save_path,
		  struct error *err);
void program_free(struct program *program);
