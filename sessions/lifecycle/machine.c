/* Recording a sandbox's state, and choosing the step that it asks for. */
#include "base/log.h"
#include "sessions/audit/audit.h"
#include "sessions/lifecycle/drain.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/link/link.h"
#include "sessions/process.h"
#include "sessions/sessions.h"
#include "sessions/store/store.h"

#include <sys/param.h>

#define RETRY_FIRST_MS 10
#define RETRY_LONGEST_MS 5000

void set_state(struct sandbox *sandbox, enum sandbox_state state, const char *reason)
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

void note_failure(struct sandbox *sandbox, const struct error *err)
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
void back_off(struct sandbox *sandbox)
{
	if (sandbox->retries++ == 0 || sessions_are_stopping())
		return;
	if (sandbox->retry == NULL)
		sandbox->retry = timer_new(on_retry, sandbox);
	timer_start(sandbox->retry,
		    MIN(RETRY_FIRST_MS << MIN(sandbox->retries - 2, 10), RETRY_LONGEST_MS));
}

void step_done(struct sandbox *sandbox)
{
	sandbox->busy = false;
	waiters_wake(&sandbox->waiters);
	sandbox_advance(sandbox);
}

void drop_link(struct sandbox *sandbox)
{
	if (sandbox->link != NULL)
		link_close(sandbox->link);
	sandbox->link = NULL;
}

void leave_guest(struct sandbox *sandbox)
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
	audit_sandbox_state(db, &save->row);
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
		abandon_start(sandbox, err);
	} else if (sandbox->row.staged && sandbox->row.state != SANDBOX_DELETING) {
		/* Files that are replaced without a record would not match the sessions. */
		note_failure(sandbox, err);
		sandbox->unsaved = true;
		back_off(sandbox);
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

/* Choosing the next step */

bool should_run(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_STARTING || sandbox->row.state == SANDBOX_RUNNING;
}

bool is_draining(const struct sandbox *sandbox)
{
	return sandbox->row.state == SANDBOX_SUSPENDING && sandbox->row.mode == SUSPEND_DISK &&
	       sandbox->loss_reason == NULL;
}

static lifecycle_step *link_step(const struct sandbox *sandbox)
{
	return sandbox->link == NULL ? connect_to_guest : NULL;
}

static lifecycle_step *starting_step(const struct sandbox *sandbox)
{
	if (sandbox->restoring != NULL)
		return sandbox->row.staged ? replace_files : stage_files;
	if (sandbox->row.mode == SUSPEND_MEMORY && !sandbox->woken)
		return wake_guest;
	return sandbox->needs_boot ? boot_guest : link_step(sandbox);
}

static lifecycle_step *step_for_state(const struct sandbox *sandbox)
{
	switch (sandbox->row.state) {
	case SANDBOX_STARTING:
		return starting_step(sandbox);
	case SANDBOX_RUNNING:
		return link_step(sandbox);
	case SANDBOX_SUSPENDING:
		if (sandbox->row.mode == SUSPEND_MEMORY)
			return hibernate_guest;
		return is_draining(sandbox) ? link_step(sandbox) : stop_guest;
	case SANDBOX_SUSPENDED:
	case SANDBOX_FAILED:
		if (sandbox->row.staged)
			return replace_files;
		return sandbox->expiring ? remove_files : NULL;
	case SANDBOX_DELETING:
		return remove_all;
	default:
		return NULL;
	}
}

static lifecycle_step *next_step(const struct sandbox *sandbox)
{
	if (is_draining(sandbox) && sandbox->drain == NULL && !sandbox->unsaved)
		return begin_draining;
	if (sandbox->retry != NULL && timer_is_running(sandbox->retry))
		return NULL;
	if (sandbox->unsaved && (sandbox->row.key != 0 || sandbox->row.state != SANDBOX_DELETING))
		return save_row;
	return step_for_state(sandbox);
}

static bool is_due_to_start(const struct sandbox *sandbox)
{
	const struct sandbox_row *row = &sandbox->row;
	return (row->state == SANDBOX_SUSPENDED || row->state == SANDBOX_FAILED) &&
	       sandbox->wanted && sandbox->holder == NULL && !sandbox->expiring && !row->staged;
}

void sandbox_advance(struct sandbox *sandbox)
{
	if (sandbox->busy || sandbox->removed || sessions_are_stopping())
		return;
	/* A server may have died between recording the state and recording its processes. */
	if (sandbox_is_stopped(sandbox))
		processes_lose_others(sandbox, "sandbox_died");
	if (is_due_to_start(sandbox))
		plan_start(sandbox);
	lifecycle_step *step = next_step(sandbox);
	sandbox->busy = step != NULL;
	if (step != NULL)
		step(sandbox);
}

bool sandbox_is_at_rest(const struct sandbox *sandbox)
{
	return !sandbox->busy && !sandbox->row.staged &&
	       (sandbox_is_parked(sandbox) ||
		(sandbox_is_stopped(sandbox) && TAILQ_EMPTY(&sandbox->processes)));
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
