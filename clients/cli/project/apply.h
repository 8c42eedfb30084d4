/* Brings the sandbox's work home. Both say on standard output what they did. */
#pragma once

#include "clients/cli/project/record.h"

/* Into the working files. The index and the branches stay as they are. */
int apply_files(struct project *project, bool allows_any_link, struct error *err);
/* The commits up to the sandbox's `revision`, as a branch. The working files stay as they are. */
int apply_branch(struct project *project, const char *name, const char *revision,
		 struct error *err);
