/* A random command whose every effect is known. */
#pragma once

#include "tests/torture/transcript.h"

enum input_way {
	NO_INPUT,
	BY_WRITER,
	BY_KEY,
	BY_WEBSOCKET
};

/* It adds its name to /workspace/ran, writes, copies its input to stdout, and writes again. */
struct plan {
	const char *name;
	const char *session; /* NULL for none */
	unsigned session_steps;

	bool on_terminal;
	bool awaits_signal; /* after its last byte, rather than exit */
	int exit_code;
	enum input_way input_way;
	size_t input_at, input_length; /* in stdout */
	size_t late_bytes;             /* of stdout, which a child writes after the exit */
	size_t base;
	size_t sizes[3]; /* by stream */
};

/* Set the first three members before. Gives the body of the start. */
json_t *plan_draw(struct plan *plan, struct random *random);
