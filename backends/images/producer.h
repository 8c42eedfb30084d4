/* Private to backends/images: a program of the host whose output is read as it comes. */
#pragma once

#include "backends/child.h"

/* A zeroed one is none. */
struct producer {
	const char *name;
	struct child child;
	int output;
	int errors;
};

/* With an `input`, which is otherwise -1, the program is a filter: it gets none of the server's
 * environment, and does not run as root. `package` is what to install if it is missing. */
int producer_start(struct producer *producer, const char *const *argv, const char *package,
		   int input, struct error *err);
/* Once its output has ended: fails with its complaint unless it exits with 0. */
int producer_finish(struct producer *producer, struct error *err);
/* Kills it if need be. */
void producer_close(struct producer *producer);

#define auto_producer __attribute__((cleanup(producer_close)))
