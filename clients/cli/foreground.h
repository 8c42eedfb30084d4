/* Makes a process in a sandbox act like a local one: it gets our input, our signals and our
 * terminal's size, and we get its output and its status. */
#pragma once

#include "clients/cli/api.h"
#include "clients/cli/detach_key.h"

struct foreground_options {
	struct process_address address;
	int64_t offset;
	bool repaints;     /* begins with the terminal's screen, and not at `offset` */
	bool has_terminal; /* the process */
	bool sends_input;
	bool discards_output;
	int detach_key;
	bool detaches_on_signal; /* rather than passing it on */
	const char *way_back;    /* optional: the command to suggest in place of `sandbar attach` */
	bool started_by_us;      /* so it gets SIGPIPE if our reader leaves */
	bool is_throwaway;       /* so there is no coming back to it */
};

/* Returns the process's exit code, or 0 after the detach key, or -1. Call interrupts_catch first.
 */
int foreground_run(struct endpoint *endpoint, const struct foreground_options *options,
		   struct error *err);

#define INPUT_OPTIONS                                                                              \
	{"interactive", 'i', NULL, "forward standard input, whatever it is"},                      \
	{                                                                                          \
		"no-input", 'n', NULL, "do not forward standard input"                             \
	}

/* What the options above say. */
bool foreground_wants_input(const struct arguments *arguments, bool has_terminal);
