/* A process's standard input: a bounded buffer in front of its pipe or terminal, and the `input`
 * calls that fill it. */
#pragma once

#include "guest/calls/call.h"
#include "guest/loop.h"
#include "guest/processes/terminal.h"
#include "guest/processes/writers.h"

#define INPUT_NOT_REQUESTED "the process was started without \"stdin\": true"

struct delivery;

struct input {
	struct watch watch;
	const struct terminal *terminal; /* NULL for a pipe */
	const char *closed_because;      /* NULL while new bytes are taken */
	struct buf pending;
	bool is_line_open; /* on the terminal, after what was last taken */
	struct writers writers;
	/* Those that serve one request and its repeats: a one-off writer, or the key of a call that
	 * has no writer. They are kept apart, or many of them would push out the others. */
	struct writers keys;
	TAILQ_HEAD(, delivery) deliveries;
	TAILQ_HEAD(, delivery) line; /* those that wait for room, oldest first */
};

/* It starts closed. */
void input_init(struct input *input);
/* Fails the calls that are still under way. */
void input_free(struct input *input);
/* Takes `fd`, which must not block, and writes `first` to it, however long that is. */
void input_open(struct input *input, int fd, const struct terminal *terminal, const void *first,
		size_t length);
/* Takes no more. A pipe still gets what was taken. `reason` must be a literal. */
void input_close(struct input *input, const char *reason);

/* The offsets of the most recent writers, by name. NULL if there are none. */
json_t *input_describe_writers(const struct input *input);

/* Carries out an `input` call. */
int input_deliver(struct input *input, struct call *call, struct error *err);
