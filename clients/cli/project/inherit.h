/* A copy of a project's sandbox is the project's too, so it gets a copy of the record. A failure
 * here is only said, since the sandbox exists. */
#pragma once

#include "clients/cli/api.h"

/* `copy` is the new sandbox, as the server describes it. */
void record_pass_on(const struct process_address *source, const json_t *copy);
void record_pass_on_from_snapshot(struct endpoint *endpoint, const char *snapshot,
				  const json_t *copy);
