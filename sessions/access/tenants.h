/* Tenants' settings. Any id names a tenant; one that an operator has not set up has the defaults.
 */
#pragma once

#include "base/json.h"

struct db;

/* One that has settings of its own. It may be freed at any turn of the loop. */
struct tenant {
	json_t *settings;
	/* The rest is quotas.c's. */
	double requests_spent; /* of its burst */
	int64_t requests_counted_ms;
	int64_t log_bytes;
	int64_t log_bytes_fresh_until_ms;
};

/* For start-up. */
void tenants_load(struct db *db);
struct tenant *tenant_find(const char *name);
/* Takes the settings. NULL returns the tenant to the defaults. */
void tenant_set(const char *name, json_t *settings);
/* Each tenant that has settings, a token, a sandbox or a snapshot, as the keys of an object. */
json_t *tenant_names(void);

const char *tenant_default_template(const char *name);
bool tenant_has_template(const char *name, const char *template);
/* -1 if it has none. */
int64_t tenant_quota(const char *name, const char *quota);

size_t tenant_token_count(const char *name);
/* Those that have expired do not count. */
size_t tenant_sandbox_count(const char *name);
/* Those that are being saved count. */
size_t tenant_snapshot_count(const char *name);
