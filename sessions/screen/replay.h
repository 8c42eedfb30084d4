/* Draws a screen: starts a renderer, and feeds it a bounded part of the log. */
#pragma once

#include "sessions/screen/cache.h"

struct replay_result {
	struct checkpoint drawn; /* borrowed; it has no screen after a failure */
	const struct error *err;
	bool log_is_to_blame; /* so the same log would fail again */
};

typedef void replay_done_fn(void *context, const struct replay_result *result);

/* Draws what is committed now, going on from `base`. Calls `done` once, later. */
void replay_start(const struct process *process, struct checkpoint base, replay_done_fn *done,
		  void *context);
