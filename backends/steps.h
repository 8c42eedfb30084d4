/* Runs a backend's operation as a list of steps. Steps run on pool threads, one at a time, and may
 * block briefly; waiting for another process happens between steps, on the loop. */
#pragma once

#include "base/error.h"

enum {
	STEP_FAILED = -1,
	STEP_DONE = 0,
	STEP_AGAIN = 1, /* call this step again, after others have had the thread */
};

struct steps;

typedef int step_fn(struct steps *steps, struct error *err);
/* On the loop. `err` is NULL if every step was done. */
typedef void steps_finished_fn(struct steps *steps, const struct error *err);

/* Embed this in the operation's own state. Its members are private. */
struct steps {
	step_fn *const *next;
	steps_finished_fn *finished;
	int awaited_fd;
	const char *awaited_event;
	struct error error;
};

/* `list` ends with NULL. */
void steps_run(struct steps *steps, step_fn *const *list, steps_finished_fn *finished);
/* From a step: go on only when `fd`, which must stay open until then, is readable. If that takes
 * too long, the operation fails with a message that names `event`. */
void steps_await(struct steps *steps, int fd, const char *event);
