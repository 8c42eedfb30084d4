/* A sandbox's life. A state is recorded before it is acted on, and acting on it twice is harmless,
 * so a new server simply carries on from what the journal says. */
#include "backends/run.h"
#include "base/clock.h"
#include "base/log.h"
#include "sessions/drain.h"
#include "sessions/link/link.h"
#include "sessions/network/egress.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

#include <sys/param.h>
#include <unistd.h>

#define AWAIT_MS 60000
#define RETRY_FIRST_MS 10
#define RETRY_LONGEST_MS 5000
/* This many short-lived links in a row, each ended by a bad frame, and the guest is given up. */
#define VIOLATIONS_MAX 3

static void set_state(struct sandbox *sandbox, enum sandbox_state state, const char *reason)
{
	sandbox->row.state = state;
	if (reason != NULL)
		text_copy(sandbox->row.reason, sizeof sandbox->row.reason, reason);
	sandbox->unsaved = true;
	sandbox->retries = 0;
	if (sandbox->retry != NULL)
		timer_stop(sandbox->retry);
	log_info("sandbox_state", "sandbox", sandbox->row.id, "state", sandbox_state_name(state),
		 "reason", sandbox->row.reason[0] != '\0' ? sandbox->row.reason : NULL);
	waiters_wake(&sandbox->waiters);
}

static void note_failure(struct sandbox *sandbox, const struct error *err)
{
	sandbox->failures++;
	sandbox->failure = *err;
	sandbox->wanted = false;
	log_warn("sandbox_failure", "sandbox", sandbox->row.id, "error", err->message);
	waiters_wake(&sandbox->waiters);
}

static void on_retry(void *sandbox)
{
	sandbox_advance(sandbox);
}

/* The first retry is at once, so that a dead guest is found out without delay. */
static void back_off(struct sandbox *sandbox)
{
	if (sandbox->retries++ == 0 || sessions_are_stopping())
		return;
	if (sandbox->retry == NULL)
		sandbox->retry = timer_new(on_retry, sandbox);
	timer_start(sandbox->retry,
		    MIN(RETRY_FIRST_MS << MIN(sandbox->retries - 2, 10), RETRY_LONGEST_MS));
}

static void step_done(struct sandbox *sandbox)
{
	sandbox->busy = false;
	waiters_wake(&sandbox->waiters);
	sandbox_advance(sandbox);
}

static void drop_link(struct sandbox *sandbox)
{
	if (sandbox->link != NULL)
		link_close(sandbox->link);
	sandbox->link = NULL;
}

static void leave_guest(struct sandbox *sandbox)
{
	drop_link(sandbox);
	drain_free(sandbox->drain);
	sandbox->drain = NULL;
}

/* Saving */

struct save {
	struct sandbox *sandbox;
	struct sandbox_row row;
	/* Only for a new row. */
	struct buf definition;
	struct buf settings;
};

static void write_row(struct db *db, void *context)
{
	struct save *save = context;
	if (save->definition.length > 0)
		save->row.key = sandbox_row_insert(db, &save->row, buf_text(&save->definition),
						   buf_text(&save->settings));
	else
		sandbox_row_update(db, &save->row);
}

static void on_saved(void *context, const struct error *err)
{
	struct save *save = context;
	struct sandbox *sandbox = save->sandbox;
	if (err == NULL) {
		sandbox_set_key(sandbox, save->row.key);
	} else if (sandbox->row.state == SANDBOX_STARTING) {
		/* A guest that the journal does not expect would never be found again. */
		note_failure(sandbox, err);
		set_state(sandbox, sandbox->row.key == 0 ? SANDBOX_DELETING : SANDBOX_FAILED,
			  err->message);
	} else {
		/* Going on lets a delete make room on a full disk. */
		log_warn("sandbox_not_saved", "sandbox", sandbox->row.id, "error", err->message);
	}
	buf_free(&save->definition);
	buf_free(&save->settings);
	free(save);
	step_done(sandbox);
}

static void save_row(struct sandbox *sandbox)
{
	struct save *save = mem_alloc(sizeof *save);
	*save = (struct save){.sandbox = sandbox, .row = sandbox->row};
	if (sandbox->row.key == 0) {
		json_append(&save->definition, sandbox->row.definition);
		json_append(&save->settings, sandbox->row.settings);
	}
	sandbox->unsaved = false;
	store_write(write_row, on_saved, save);
}

/* Booting and connecting */

static bool should_run(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_STARTING || sandbox->row.state == SANDBOX_RUNNING;
}

static bool is_draining(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_SUSPENDING && sandbox->loss_reason == NULL;
}

static bool needs_link(const struct sandbox *sandbox)
{
	return should_run(sandbox) || is_draining(sandbox);
}

/* Nothing more is taken from the guest. What it has not delivered is lost with `loss_reason`. */
static void finish_with_guest(struct sandbox *sandbox, const char *loss_reason)
{
	leave_guest(sandbox);
	sandbox->loss_reason = loss_reason;
	sandbox_let_exits_through(sandbox);
	if (sandbox->retry != NULL)
		timer_stop(sandbox->retry);
}

/* The guest is dead or useless. If it was booted for a call and never answered, the boot failed. */
static void give_up_guest(struct sandbox *sandbox, const char *loss_reason,
			  const struct error *cause)
{
	if (sandbox->row.state == SANDBOX_STARTING && sandbox->booted) {
		struct error err = *cause;
		if (!sandbox->definition_refused)
			err.code = E_UNAVAILABLE;
		error_wrap(&err, "sandbox \"%s\" did not start", sandbox->row.id);
		note_failure(sandbox, &err);
		sandbox->boot_failed = true;
	}
	finish_with_guest(sandbox, loss_reason);
	if (should_run(sandbox))
		set_state(sandbox, SANDBOX_SUSPENDING, cause->message);
}

static void on_booted(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	sandbox->definition_refused =
		err != NULL &&
		(err->code == E_INVALID || err->code == E_FORBIDDEN || err->code == E_NOT_FOUND);
	if (err != NULL && should_run(sandbox) && !sessions_are_stopping())
		give_up_guest(sandbox, "sandbox_died", err);
	step_done(sandbox);
}

static void boot(struct sandbox *sandbox)
{
	sandbox->needs_boot = false;
	sandbox->booted = true;
	backend_run(sandbox->backend, TASK_BOOT, &sandbox->box, on_booted, sandbox);
}

static void on_connected(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (!needs_link(sandbox) || sessions_are_stopping()) {
		if (err == NULL)
			close(fd);
	} else if (err == NULL) {
		sandbox->link = link_open(sandbox, fd);
	} else if (err->code == E_NOT_FOUND) {
		give_up_guest(sandbox, "sandbox_died", err);
	} else {
		log_warn("link_unavailable", "sandbox", sandbox->row.id, "error", err->message);
		sandbox->failure = *err;
		back_off(sandbox);
	}
	step_done(sandbox);
}

void sandbox_link_ready(struct sandbox *sandbox)
{
	if (sandbox->row.state == SANDBOX_STARTING)
		set_state(sandbox, SANDBOX_RUNNING, "");
	if (is_draining(sandbox))
		link_stop_workload(sandbox->link);
	else
		egress_apply(sandbox);
	sandbox->wanted = false;
	waiters_wake(&sandbox->waiters);
	sandbox_advance(sandbox);
}

void sandbox_link_lost(struct sandbox *sandbox, const struct error *violation)
{
	if (link_has_lasted(sandbox->link)) {
		sandbox->retries = 0;
		sandbox->violations = 0;
	}
	drop_link(sandbox);
	back_off(sandbox);
	if (violation != NULL) {
		log_warn("link_violation", "sandbox", sandbox->row.id, "error", violation->message);
		struct error cause = *violation;
		error_wrap(&cause, "its guest broke the link's protocol");
		if (++sandbox->violations >= VIOLATIONS_MAX)
			give_up_guest(sandbox, "link_failed", &cause);
	}
	sandbox_advance(sandbox);
}

/* Stopping */

static void on_stopped(void *context, int fd, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err != NULL) {
		note_failure(sandbox, err);
		back_off(sandbox);
	} else if (sandbox->row.state == SANDBOX_SUSPENDING) {
		sandbox->epoch[0] = '\0';
		sandbox->row.stopped_at = clock_wall_ms();
		processes_lose_others(sandbox, sandbox->loss_reason);
		set_state(sandbox, sandbox->boot_failed ? SANDBOX_FAILED : SANDBOX_SUSPENDED, NULL);
	}
	step_done(sandbox);
}

static void on_drained(struct sandbox *sandbox)
{
	finish_with_guest(sandbox, LINK_REASON_STOPPED);
	sandbox_advance(sandbox);
}

static void begin_draining(struct sandbox *sandbox)
{
	sandbox->drain = drain_start(sandbox, on_drained);
	sandbox_let_exits_through(sandbox);
	if (link_is_ready(sandbox->link))
		link_stop_workload(sandbox->link);
	step_done(sandbox);
}

void sandbox_stop(struct sandbox *sandbox, const char *why)
{
	if (!should_run(sandbox))
		return;
	set_state(sandbox, SANDBOX_SUSPENDING, why);
	sandbox_advance(sandbox);
}

/* Deleting */

static void purge_slice(struct db *db, void *context)
{
	struct sandbox *sandbox = context;
	/* Again, in case there was no room for it before the files were removed. */
	sandbox_row_update(db, &sandbox->row);
	sandbox->purged = sandbox_row_purge(db, sandbox->row.key);
}

static void on_delete_step(void *context, const struct error *err)
{
	struct sandbox *sandbox = context;
	if (err != NULL) {
		sandbox->purged = false;
		note_failure(sandbox, err);
		back_off(sandbox);
		step_done(sandbox);
	} else if (sessions_are_stopping()) {
		step_done(sandbox);
	} else if (!sandbox->purged) {
		/* As a bulk write, it comes after any output that was on its way. */
		store_write_bulk(MIB, purge_slice, on_delete_step, sandbox);
	} else {
		log_info("sandbox_deleted", "sandbox", sandbox->row.id);
		sandbox_remove(sandbox);
	}
}

static void on_destroyed(void *sandbox, int fd, const struct error *err)
{
	on_delete_step(sandbox, err);
}

static void destroy(struct sandbox *sandbox)
{
	processes_discard(sandbox);
	backend_run(sandbox->backend, TASK_DESTROY, &sandbox->box, on_destroyed, sandbox);
}

void sandbox_delete(struct sandbox *sandbox)
{
	if (sandbox->row.state == SANDBOX_DELETING)
		return;
	leave_guest(sandbox);
	set_state(sandbox, SANDBOX_DELETING, "");
	sandbox_advance(sandbox);
}

/* Choosing the next step */

static void connect_to_guest(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_CONNECT, &sandbox->box, on_connected, sandbox);
}

static void stop_guest(struct sandbox *sandbox)
{
	backend_run(sandbox->backend, TASK_STOP, &sandbox->box, on_stopped, sandbox);
}

static void plan_boot(struct sandbox *sandbox)
{
	sandbox->needs_boot = true;
	sandbox->boot_failed = false;
	sandbox->violations = 0;
	sandbox->loss_reason = NULL;
	set_state(sandbox, SANDBOX_STARTING, "");
}

typedef void lifecycle_step(struct sandbox *sandbox);

static lifecycle_step *next_step(const struct sandbox *sandbox)
{
	if (sandbox->unsaved && (sandbox->row.key != 0 || sandbox->row.state != SANDBOX_DELETING))
		return save_row;
	if (is_draining(sandbox) && sandbox->drain == NULL)
		return begin_draining;
	if (sandbox->retry != NULL && timer_is_running(sandbox->retry))
		return NULL;
	if (sandbox->row.state == SANDBOX_STARTING && sandbox->needs_boot)
		return boot;
	if (needs_link(sandbox))
		return sandbox->link == NULL ? connect_to_guest : NULL;
	if (sandbox->row.state == SANDBOX_SUSPENDING)
		return stop_guest;
	return sandbox->row.state == SANDBOX_DELETING ? destroy : NULL;
}

void sandbox_advance(struct sandbox *sandbox)
{
	if (sandbox->busy || sessions_are_stopping())
		return;
	if (sandbox_is_stopped(sandbox)) {
		/* A server may have died between recording the state and recording its processes.
		 */
		processes_lose_others(sandbox, "sandbox_died");
		if (sandbox->wanted)
			plan_boot(sandbox);
	}
	lifecycle_step *step = next_step(sandbox);
	sandbox->busy = step != NULL;
	if (step != NULL)
		step(sandbox);
}

void sandbox_begin(struct sandbox *sandbox)
{
	plan_boot(sandbox);
	sandbox_advance(sandbox);
}

void sandboxes_let_go(void)
{
	for (struct sandbox *sandbox = sandbox_first(); sandbox != NULL;
	     sandbox = sandbox_next(sandbox)) {
		leave_guest(sandbox);
		processes_discard(sandbox);
		if (sandbox->retry != NULL)
			timer_stop(sandbox->retry);
		waiters_wake(&sandbox->waiters);
	}
}

/* Waiting */

struct await {
	call_step *next;
	unsigned failures;
};

static int check_progress(const struct call *call, const struct await *await, struct error *err)
{
	const struct sandbox *sandbox = call->sandbox;
	if (sandbox->failures != await->failures) {
		*err = sandbox->failure;
		return -1;
	}
	if (call->expired)
		return fail(err, E_UNAVAILABLE,
			    "sandbox \"%s\" has not answered for %d s; try again%s%s",
			    sandbox->row.id, AWAIT_MS / 1000,
			    sandbox->failure.code != E_NONE ? ". The last failure: " : "",
			    sandbox->failure.message);
	return sandbox_check_reachable(sandbox, err);
}

static bool takes_work(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_RUNNING && link_is_ready(sandbox->link);
}

static void await_step(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	struct await *await = call->state;
	struct error err;
	if (takes_work(sandbox)) {
		call_clear_deadline(call);
		await->next(call);
	} else if (check_progress(call, await, &err) < 0) {
		call_fail(call, &err);
	} else {
		sandbox->wanted = true;
		sandbox_advance(sandbox);
		call_wait(call, &sandbox->waiters, await_step);
	}
}

void sandbox_await_running(struct call *call, call_step *next)
{
	struct await *await = call_new_state(call, sizeof *await);
	*await = (struct await){.next = next, .failures = call->sandbox->failures};
	if (!takes_work(call->sandbox))
		call_set_deadline(call, AWAIT_MS);
	await_step(call);
}
