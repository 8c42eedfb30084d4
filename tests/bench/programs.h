/* Programs that a measurement talks to. Any failure is fatal. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct piped {
	pid_t pid;
	int input; /* -1 if it reads /dev/null */
	int output;
};

/* Its standard error is added to a file in rig.directory, so it ends with the rig at the latest. */
struct piped piped_start(const char *const *argv, bool has_input);
/* Closes the pipes, and returns the status from waitpid. */
int piped_finish(struct piped *program);
/* What they have all written to standard error. The caller frees it. */
char *piped_errors(void);

/* Points the sandbar command at the rig's Unix socket, and returns its path, to be freed. */
char *cli_prepare(void);
