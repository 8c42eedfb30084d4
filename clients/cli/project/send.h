/* Brings the user's changes into the sandbox. The first copy is the same, from an empty base. */
#pragma once

#include "clients/cli/project/record.h"

struct sending {
	bool overrides; /* where both sides changed a file, ours wins */
	bool shows_progress;
	size_t changed; /* the outcome: how many files */
};

/* A conflict is named on standard error, and then nothing is changed. */
int project_send(struct project *project, struct sending *sending, struct error *err);
