/* Brings the sandbox's work home. Both say on standard output what they did. */
#pragma once

#include "clients/cli/project/record.h"

/* What the user accepts, that is otherwise refused. */
struct consent {
	bool any_link;
	bool harness_settings;
};

/* Into the working files. The index and the branches stay as they are. */
int apply_files(struct project *project, struct consent consent, bool as_json, struct error *err);
/* The commits up to the sandbox's `revision`, as a branch. The working files stay as they are. */
int apply_branch(struct project *project, const char *name, const char *revision, bool as_json,
		 struct error *err);
