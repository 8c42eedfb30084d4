#include "sessions/access/quotas.h"

#include "base/clock.h"
#include "sessions/access/tenants.h"
#include "sessions/store/access_rows.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

/* Nobody knows when there will be room, so this only keeps clients from asking all the time. */
#define QUOTA_RETRY_AFTER_S 30
/* A measure of a tenant's logs is used for this many times as long as it took. */
#define MEASURE_REUSE 20

static int refuse(struct error *err, const char *tenant, const char *quota, const char *advice)
{
	fail(err, E_LIMIT_REACHED,
	     "tenant \"%s\" has reached its quota of %lld %s; %s, or ask an operator for more",
	     tenant, (long long)tenant_quota(tenant, quota), quota, advice);
	err->retry_after_s = QUOTA_RETRY_AFTER_S;
	return -1;
}

static int check_count(const char *tenant, const char *quota, size_t (*count)(const char *tenant),
		       struct error *err)
{
	int64_t most = tenant_quota(tenant, quota);
	return most < 0 || (int64_t)count(tenant) < most ? 0
							 : refuse(err, tenant, quota, "delete one");
}

int quota_check_sandboxes(const char *tenant, struct error *err)
{
	return check_count(tenant, "sandboxes", tenant_sandbox_count, err);
}

int quota_check_snapshots(const char *tenant, struct error *err)
{
	return check_count(tenant, "snapshots", tenant_snapshot_count, err);
}

/* Logs */

int quota_check_logs(const char *tenant, struct error *err)
{
	int64_t most = tenant_quota(tenant, "log_bytes");
	if (most < 0 || tenant_find(tenant)->log_bytes < most)
		return 0;
	return refuse(err, tenant, "log_bytes", "delete a sandbox, which deletes its logs");
}

struct measure {
	call_step *next;
	int64_t log_bytes;
	int64_t took_ms;
};

static void measure_logs(struct db *db, void *context)
{
	const struct call *call = context;
	struct measure *measure = call->state;
	int64_t start = clock_steady_ms();
	measure->log_bytes = tenant_log_bytes(db, call->caller.tenant);
	measure->took_ms = clock_steady_ms() - start;
}

static void on_measured(void *context, const struct error *err)
{
	struct call *call = context;
	const struct measure *measure = call->state;
	struct tenant *tenant = tenant_find(call->caller.tenant);
	if (err != NULL) {
		call_fail(call, err);
		return;
	}
	if (tenant != NULL) {
		tenant->log_bytes = measure->log_bytes;
		/* A quick one may span a tick of the clock. */
		tenant->log_bytes_fresh_until_ms =
			clock_steady_ms() + MEASURE_REUSE * (measure->took_ms - 1);
	}
	measure->next(call);
}

void quota_measure_logs(struct call *call, call_step *next)
{
	const char *name = call->caller.tenant;
	if (tenant_quota(name, "log_bytes") < 0 ||
	    clock_steady_ms() < tenant_find(name)->log_bytes_fresh_until_ms) {
		next(call);
		return;
	}
	struct measure *measure = call_new_state(call, sizeof *measure);
	measure->next = next;
	store_read(measure_logs, on_measured, call);
}

/* The rate */

/* A runaway client must not keep anyone from stopping it. */
static bool stops_something(const char *operation)
{
	static const char *const operations[] = {
		"signalProcess",  "suspendSandbox", "deleteSandbox", "deleteSandboxes",
		"deleteSnapshot", "revokeToken",    "listTokens"};
	for (size_t i = 0; i < COUNT(operations); i++)
		if (strcmp(operations[i], operation) == 0)
			return true;
	return false;
}

int access_count_request(struct caller *caller, const char *operation, struct error *err)
{
	if (caller->counted || caller->role == ROLE_ANONYMOUS || caller->role >= ROLE_OPERATOR)
		return 0;
	caller->counted = true;
	struct tenant *tenant = tenant_find(caller->tenant);
	const json_t *rate = tenant != NULL ? json_object_get(tenant->settings, "rate") : NULL;
	if (rate == NULL || stops_something(operation))
		return 0;
	double per_s = json_number_value(json_object_get(rate, "requests_per_s"));
	double burst = (double)json_get_int(rate, "burst", MAX(1, (int64_t)per_s));
	int64_t now = clock_steady_ms();
	double regained = per_s * (double)(now - tenant->requests_counted_ms) / 1000;
	tenant->requests_spent = MAX(0, tenant->requests_spent - regained);
	tenant->requests_counted_ms = now;
	double excess = tenant->requests_spent + 1 - burst;
	if (excess <= 0) {
		tenant->requests_spent++;
		return 0;
	}
	unsigned wait_s = (unsigned)(excess / per_s + 0.999999);
	fail(err, E_LIMIT_REACHED,
	     "tenant \"%s\" is over its rate of %g requests a second; try again in %u s",
	     caller->tenant, per_s, MAX(wait_s, 1));
	err->retry_after_s = MAX(wait_s, 1);
	return -1;
}
