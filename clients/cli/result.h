/* --json for the commands that show a process's output. */
#pragma once

#include "clients/cli/foreground.h"

#define RESULT_OPTION                                                                              \
	{                                                                                          \
		"json", 0, NULL, "print the process as JSON, with its output inside"               \
	}

int result_display(struct endpoint *endpoint, const struct process_address *address,
		   struct error *err);
/* As foreground_run. If that discards the output, the result is displayed in its place. */
int result_follow(struct endpoint *endpoint, const struct foreground_options *options,
		  struct error *err);
