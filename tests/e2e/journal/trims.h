/* The rules of retention. Where a chunk ends is partly up to the server, so each check takes the
 * gap that it reports, holds that against the rule, and puts it in the model. */
#pragma once

#include "tests/e2e/journal/model.h"

struct log_limits {
	size_t bytes, head_bytes;
};

/* --log-bytes, given the process as the server shows it once it has all of the model. */
void check_log_cap(struct model *model, const struct reply *process, struct log_limits limits);

/* These wait for the server to apply a rule to all the logs, a list that ends with NULL. */
void await_total_cap(struct model **models, size_t cap, struct log_limits limits);
void await_quota(struct model **models, size_t quota, struct log_limits limits);
/* --log-age. */
void await_expiry(struct model *model);
