/* Sandboxes. All of them are in memory; the journal's copy follows. */
#pragma once

#include "backends/backend.h"
#include "base/map.h"
#include "sessions/operation.h"
#include "sessions/store/sandbox_rows.h"

struct sandbox {
	struct sandbox_row row;
	const struct backend *backend;
	struct box box;
	int references;
	TAILQ_ENTRY(sandbox) entry;
	/* Woken at each step of its life. */
	struct waiters waiters;

	struct link *link;
	/* Of the guest that last answered. Empty when it is known that none runs. */
	char epoch[ID_SIZE];
	/* The processes that the journal has as active. */
	TAILQ_HEAD(, process) processes;
	struct map processes_by_id;
	size_t starts_being_recorded;
	/* Events that were received and are not yet committed. */
	size_t uncommitted_bytes;
	/* Output that may still be stored on a nearly full disk: see sandbox_let_exits_through. */
	size_t urgent_bytes;
	unsigned unsaved_refusals; /* since the write that is under way began, and one for that */

	/* The rest is lifecycle.c's. */
	bool busy; /* the backend or the store is at work on it */
	bool unsaved;
	bool wanted; /* a call is waiting for it to run */
	bool needs_boot;
	bool booted; /* by this server, and not by one before it */
	bool boot_failed;
	bool definition_refused; /* by the backend, so that trying again is of no use */
	bool purged;
	bool removed;
	/* For the processes that are left when it has stopped. NULL while its guest is of use. */
	const char *loss_reason;
	struct drain *drain;
	struct timer *retry;
	unsigned retries;
	unsigned violations;
	unsigned failures;    /* counts failed boots, stops and deletes */
	struct error failure; /* the last of them, or of a connect */
};

/* sandbox.c */

/* Takes the row's JSON. */
struct sandbox *sandbox_add(const struct sandbox_row *row);
void sandbox_remove(struct sandbox *sandbox);
struct sandbox *sandbox_find(const char *tenant, const char *id);
struct sandbox *sandbox_find_by_uid(const char *uid);
struct sandbox *sandbox_find_by_key(int64_t key);
void sandbox_set_key(struct sandbox *sandbox, int64_t key);
/* Oldest first. */
struct sandbox *sandbox_first(void);
struct sandbox *sandbox_next(const struct sandbox *sandbox);
size_t sandbox_count(void);

struct sandbox *sandbox_retain(struct sandbox *sandbox);
/* Safe with NULL. */
void sandbox_release(struct sandbox *sandbox);

/* Whether it is known that no guest runs. */
bool sandbox_is_stopped(const struct sandbox *sandbox);
/* Fails once the sandbox is being deleted, or the server is leaving. `sandbox` may be NULL. */
int sandbox_check_reachable(const struct sandbox *sandbox, struct error *err);
/* An exit comes after the output that the guest holds, so once something is killed, that much is
 * stored even on a nearly full disk. */
void sandbox_let_exits_through(struct sandbox *sandbox);
/* One of its settings, as last changed. NULL if it has none. */
json_t *sandbox_setting(const struct sandbox *sandbox, const char *name);
/* Checks a definition or a change, as far as the schema cannot. */
int sandbox_check_settings(const json_t *settings, struct error *err);
json_t *sandbox_to_json(const struct sandbox *sandbox);

/* lifecycle.c */

/* Takes the next step toward what its state asks for. Safe at any time. */
void sandbox_advance(struct sandbox *sandbox);
/* For one that was just added as starting. */
void sandbox_begin(struct sandbox *sandbox);
/* Ends its workload, stores what its guest still holds, and then stops it. Processes that were
 * running become lost. `why` is for people. */
void sandbox_stop(struct sandbox *sandbox, const char *why);
void sandbox_delete(struct sandbox *sandbox);
/* Drops every link, since the server is leaving. */
void sandboxes_let_go(void);

/* Runs `next` with call->sandbox running and its link ready, booting it if need be; or fails the
 * call. It uses the call's state and deadline. */
void sandbox_await_running(struct call *call, call_step *next);

/* The link reports here. `violation` is NULL unless the guest broke the protocol. */
void sandbox_link_ready(struct sandbox *sandbox);
void sandbox_link_lost(struct sandbox *sandbox, const struct error *violation);
