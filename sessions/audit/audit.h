/* Adding to the audit trail; see docs/audit.md. A call needs none of this: the table of operations
 * says which are recorded. */
#pragma once

#include "sessions/call.h"

struct db;
struct sandbox;
struct sandbox_row;

struct audit_event {
	const char *type; /* such as "sandbox.suspended" */
	/* Both are optional. The event goes to the sandbox's tenant, else to the caller's, else to
	 * the default one. */
	const struct sandbox *sandbox;
	const struct caller *caller;
	json_t *payload; /* an object, which is taken; or NULL. It must hold no secret. */
};

/* audit_record(.type = "secret.used", .sandbox = sandbox). It is committed soon, in order with
 * other small writes. */
#define audit_record(...) audit_record_event(&(struct audit_event){__VA_ARGS__})
/* For what a peer can repeat at will, such as a failed login or a connection. The first of equal
 * events is recorded at once, and the rest as one, with their `count`, within a minute. */
#define audit_count(...) audit_count_event(&(struct audit_event){__VA_ARGS__})

/* In the job that saves a sandbox's row, before it does: records a new state that will last. */
void audit_sandbox_state(struct db *db, const struct sandbox_row *row);
/* In every job that drops a sandbox's processes from the journal, or else their logs fail
 * verification. It records "sandbox.deleted" once. */
void audit_sandbox_dropped(struct db *db, const struct sandbox_row *row);

/* A client has attached to the process that `args` names. */
void audit_attach(const struct caller *caller, const json_t *args);
void audit_failed_login(const char *address, const struct error *why);

/* audit_start comes after the sandboxes are loaded. audit_stop writes what is being counted. */
void audit_start(void);
void audit_stop(void);

void audit_record_event(const struct audit_event *event);
void audit_count_event(const struct audit_event *event);
