/* The one way to start a program. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

#define SPAWN_FDS_MAX 512

struct spawn {
	/* argv[0] without a slash is looked up in the PATH of `env`. */
	const char *const *argv;
	/* The whole environment. NULL inherits ours. */
	const char *const *env;
	const char *cwd;
	/* The child's descriptor i is fds[i], or /dev/null for -1. It gets no others, and at least
	 * 0, 1 and 2. */
	const int *fds;
	int fd_count;
	bool new_session;
	/* Makes descriptor 0 the new session's controlling terminal. */
	bool controlling_terminal;
	/* Runs in the forked child before its descriptors are arranged, so it may make only
	 * async-signal-safe calls. Returns NULL, or with errno set a literal naming the failed
	 * step. */
	const char *(*prepare)(void *context);
	void *context;
	/* Promises that `prepare` changes no variable, and credentials only by raw system calls,
	 * which starts faster. New credentials leave us not dumpable. */
	bool prepare_is_light;
};

/* Returns the child's pid once it has executed the program, with every signal at its default.
 * A missing program is E_NOT_FOUND, and no other failure is. The caller reaps the child. */
pid_t spawn(const struct spawn *request, struct error *err);

/* Closes every descriptor from `first` up. Async-signal-safe. */
void close_descriptors_from(int first);
