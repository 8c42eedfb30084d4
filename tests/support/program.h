/* Running programs: the CLI, curl, node. They inherit the test's environment and directory. */
#pragma once

#include "tests/support/scratch.h"

#include <sys/types.h>

struct program_options {
	const char *const *argv; /* LIST("curl", "-s", url) */
	const char *const *env;  /* added to ours: LIST("NAME=value") */
	const void *input;       /* all of standard input; without it, that is empty */
	size_t input_length;     /* 0: `input` is text */
	bool open_input;         /* a pipe, for program_write */
	int terminal;            /* a pty's slave: its controlling terminal, input and output */
	int deadline_ms;         /* for program_wait; PATIENCE_MS by default */
};

struct program {
	pid_t pid;
	/* These are set by program_wait. After signal n, `exit_code` is 128+n. */
	int exit_code;
	const char *out, *err;
	struct buf *out_bytes;

	struct program_options options;
	const char *name, *out_path, *err_path;
	int input_fd;
};

/* program_run("curl", "-s", url) */
#define program_run(...) program_wait(program_start(.argv = LIST(__VA_ARGS__)))
/* In the background: program_start(.argv = LIST("cat"), .open_input = true) */
#define program_start(...) program_start_with((struct program_options){__VA_ARGS__})
struct program *program_start_with(struct program_options options);
/* Waits for the exit, and returns `program`. A sanitizer's report fails the test. */
struct program *program_wait(struct program *program);

void program_write(struct program *program, const void *data, size_t length);
void program_close_input(struct program *program);
/* What it has written so far. */
const char *program_output(const struct program *program);
const char *program_errors(const struct program *program);

/* Gives `program` back. On failure, shows its standard error. */
#define assert_exit(program, exit_code) check_exit(HERE, program, exit_code)
struct program *check_exit(const char *place, struct program *program, int exit_code);
