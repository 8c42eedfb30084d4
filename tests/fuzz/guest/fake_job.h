/* A job without a fork: its body is given, and what it sends is kept. */
#pragma once

#include "guest/calls/job.h"

struct job {
	const char *body; /* optional */
	json_t *head;
	struct buf data;
};
