/* What is kept of a finished command, to check it again at the end of the run. */
#pragma once

#include "tests/torture/transcript.h"
#include "tests/torture/worker.h"

void record_add(struct worker *worker, const char *name, const struct transcript *transcript,
		const json_t *status);
/* Each must have run as often as its status says, and have the status and the log that it had. */
void records_check(struct worker *worker);
