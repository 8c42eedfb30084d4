/* Sandboxes. All of them are in memory; the journal's copy follows. */
#pragma once

#include "backends/backend.h"
#include "base/map.h"
#include "sessions/operation.h"
#include "sessions/store/sandbox_rows.h"

#define TEMPLATE_DEFAULT "default"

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
	/* Callers' calls that are with the guest, and those of them that will end by themselves. */
	size_t open_calls;
	size_t brief_calls;
	int64_t used_at; /* on the steady clock */

	/* The rest is lifecycle/'s. */
	struct call *holder;  /* see hold.h */
	bool frozen;          /* its holder has asked for that */
	bool may_stay_frozen; /* if its memory cannot be saved, since no mode was named */
	bool parking;         /* its holder is suspending it */
	unsigned links;       /* counts those that became ready */
	struct snapshot *restoring;
	bool expiring;
	bool delivered_all; /* its guest had, when it was given up */
	bool woken;         /* from its memory image, by this server */
	bool busy;          /* the backend or the store is at work on it */
	bool unsaved;
	bool wanted; /* a call is waiting for it to run */
	bool needs_boot;
	bool booted; /* by this server, and not by one before it */
	bool boot_failed;
	bool definition_refused; /* by the backend, so that trying again is of no use */
	bool row_deleted;
	bool removed;
	bool counts_as_expired;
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

/* An id together with its tenant, as a map's key. */
struct scoped_id {
	char text[2 * ID_SIZE];
};

struct scoped_id scoped_id(const char *tenant, const char *id);

struct sandbox_plan {
	const char *tenant;
	const char *id;
	json_t *definition; /* as the caller sent it */
	json_t *settings;   /* never changed afterwards */
};

/* sandbox_begin comes next. */
struct sandbox *sandbox_new(const struct sandbox_plan *plan);
/* Makes an unused one another's. The backend must not be at work on it. */
void sandbox_redefine(struct sandbox *sandbox, const struct sandbox_plan *plan);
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
/* Without the expired. */
size_t sandbox_count(void);
size_t sandbox_expired_count(void);
/* It loses its env, which may be large. The backend must not be at work on it. */
void sandbox_count_as_expired(struct sandbox *sandbox);

struct sandbox *sandbox_retain(struct sandbox *sandbox);
/* Safe with NULL. */
void sandbox_release(struct sandbox *sandbox);

/* Starts one of the server's own operations on it. Takes `args`. That and `events` may be NULL. */
struct call *sandbox_call(const struct sandbox *sandbox, const char *operation, json_t *args,
			  const struct call_events *events, void *context);

/* An exit comes after the output that the guest holds, so once something is killed, that much is
 * stored even on a nearly full disk. */
void sandbox_let_exits_through(struct sandbox *sandbox);

/* sandbox_state.c */

/* As callers see it. */
enum sandbox_state sandbox_shown_state(const struct sandbox *sandbox);
/* Whether it is known that it has no guest, running or saved. */
bool sandbox_is_stopped(const struct sandbox *sandbox);
/* Whether it is suspended with its processes, frozen or in a memory image. */
bool sandbox_is_parked(const struct sandbox *sandbox);
bool sandbox_can_suspend(const struct sandbox *sandbox, enum suspend_mode mode);
/* Fails once the sandbox is being deleted, or the server is leaving. `sandbox` may be NULL. */
int sandbox_check_reachable(const struct sandbox *sandbox, struct error *err);
/* The same, and also once it has expired. */
int sandbox_check_alive(const struct sandbox *sandbox, struct error *err);

/* sandbox_settings.c */

/* The name of the template that they come from. */
const char *settings_template(const json_t *settings);
/* One of its settings, as last changed. NULL if it has none. */
json_t *sandbox_setting(const struct sandbox *sandbox, const char *name);
/* Checks a definition or a change, as far as the schema cannot. */
int sandbox_check_settings(const json_t *settings, struct error *err);
/* When one with these settings ends, if its ttl_s counts from `now`. 0 for never. */
int64_t sandbox_expiry(const json_t *settings, int64_t created_at, int64_t now);
/* 0 for never. */
int64_t sandbox_idle_seconds(const struct sandbox *sandbox);
/* Its settings with its changes, as a new object. */
json_t *sandbox_present_settings(const struct sandbox *sandbox);

/* sandbox_ops.c */

json_t *sandbox_to_json(const struct sandbox *sandbox);
