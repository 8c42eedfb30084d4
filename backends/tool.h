/* Running a program of the host to its end, from a backend's action. */
#pragma once

#include "backends/backend.h"
#include "base/spawn.h"

struct tool {
	const char *const *argv;
	const char *const *env; /* NULL for the server's */
	const char *package;    /* optional: what to install if the program is missing */
	const char *input;      /* optional: all of its standard input */
	struct buf *output;     /* optional: gets its standard output, up to 16 MiB */
	int timeout_ms;         /* WAIT_SHORT_MS by default */
	int *exit_code;         /* optional: set if it exits by itself, and otherwise to -1 */
};

/* Fails unless it exits with 0, with the end of its standard error as the message. It is killed
 * with its process group if time runs out or the server leaves, and alone if the server dies. */
int tool_run(const struct tool *tool, struct error *err);
/* For the error of a spawn: says what to install if the program is missing. Returns -1. */
int tool_explain_missing(const char *program, const char *package, struct error *err);

#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})
