/* Connects a process's descriptors 0 to 2 to pipes or to a terminal. */
#pragma once

#include "guest/processes/input.h"
#include "guest/processes/output.h"
#include "guest/processes/terminal.h"

/* The far ends are descriptors 0 to 2, and then the pipe for a terminal's signaller. */
#define STDIO_SIGNALLER 3
#define STDIO_ENDS 4

struct stdio {
	struct input input;
	struct output output;
	struct terminal terminal;
	bool is_merged;
};

void stdio_init(struct stdio *stdio, uint32_t channel, void (*stream_ended)(struct output *));
void stdio_free(struct stdio *stdio);
/* Sets those of `far_ends` that the process should get. The caller closes them, even on failure. */
int stdio_open(struct stdio *stdio, const json_t *request, int far_ends[STDIO_ENDS],
	       struct error *err);
/* Makes the message the process's only output. */
void stdio_explain_failure(struct stdio *stdio, const char *message);
/* Closes the input, and takes the output that is waiting. */
void stdio_leader_exited(struct stdio *stdio);
/* No descendant is left either. */
void stdio_all_exited(struct stdio *stdio);
