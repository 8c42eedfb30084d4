/* How much a tenant may have. Each check fails with E_LIMIT_REACHED. */
#pragma once

#include "sessions/operation.h"

/* Before one more is made. */
int quota_check_sandboxes(const char *tenant, struct error *err);
int quota_check_snapshots(const char *tenant, struct error *err);
/* Measures the tenant's logs, if quota_check_logs will need that, and then runs `next`. It uses the
 * call's state. */
void quota_measure_logs(struct call *call, call_step *next);
/* Before a process is started. */
int quota_check_logs(const char *tenant, struct error *err);
