#include "sessions/audit/purge.h"

#include "base/log.h"
#include "sessions/audit/recording.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/sessions.h"
#include "sessions/store/former_rows.h"
#include "sessions/store/key_rows.h"
#include "sessions/store/scrub.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

#define ROUND_SANDBOXES_MAX 4096
#define PAUSE_FIRST_MS 10
#define PAUSE_LONGEST_MS 5000
#define AWAIT_MS 120000

enum step {
	FIND,
	ERASE_EVENTS,
	ERASE_KEYS,
	SCRUB,
	FINISH,
};

struct progress {
	enum step step;
	size_t sandbox;
	int64_t seq;
	char key[ID_SIZE];
};

/* A round takes all the sandboxes that are ready, so that they share one pass over the file. */
static struct {
	bool is_with_store;
	bool asked_meanwhile;
	struct buf sandboxes; /* of struct event_origin */
	struct progress done;
	struct progress doing; /* a job's, which counts once it is committed */
	struct timer *pause;
	unsigned pauses;
	struct error failure;
	uint64_t finished; /* counts rounds */
} work;

static struct waiters askers = TAILQ_HEAD_INITIALIZER(askers);

static const struct event_origin *sandbox_at(size_t index)
{
	return (const struct event_origin *)work.sandboxes.data + index;
}

static size_t round_size(void)
{
	return work.sandboxes.length / sizeof(struct event_origin);
}

static void run_step(struct db *db, void *context)
{
	struct progress *at = &work.doing;
	*at = work.done;
	if (at->step == FIND) {
		work.sandboxes.length = 0;
		former_unfinished_purges(db, &work.sandboxes, ROUND_SANDBOXES_MAX);
	} else if (at->step == ERASE_EVENTS) {
		struct trail trail = trail_find(db, sandbox_at(at->sandbox)->tenant);
		if (event_rows_erase(db, &trail, sandbox_at(at->sandbox)->sandbox_uid, &at->seq))
			at->step = ERASE_KEYS;
	} else if (at->step == ERASE_KEYS) {
		size_t next = at->sandbox + 1;
		if (key_rows_erase(db, sandbox_at(at->sandbox)->sandbox_uid, at->key))
			*at = (struct progress){.step = next < round_size() ? ERASE_EVENTS : SCRUB,
						.sandbox = next};
	} else if (at->step == SCRUB) {
		at->step = scrub_slice(db) ? FINISH : SCRUB;
	} else {
		for (size_t i = 0; i < round_size(); i++)
			former_finish_purge(db, sandbox_at(i)->sandbox_uid);
		*at = (struct progress){.step = FIND};
	}
}

/* Deletes what is left of them outside the journal, and keeps those of which nothing is. */
static void keep_the_ready(void)
{
	struct buf ready = {0};
	for (size_t i = 0; i < round_size(); i++) {
		struct sandbox *sandbox = sandbox_find_by_uid(sandbox_at(i)->sandbox_uid);
		if (sandbox != NULL)
			sandbox_delete(sandbox);
		if (!snapshots_doom_of(sandbox_at(i)->sandbox_uid) && sandbox == NULL)
			buf_append(&ready, sandbox_at(i), sizeof(struct event_origin));
	}
	buf_free(&work.sandboxes);
	work.sandboxes = ready;
}

static void take_step(void *context);

static void pause_work(void)
{
	if (work.pause == NULL)
		work.pause = timer_new(take_step, NULL);
	timer_start(work.pause, MIN(PAUSE_FIRST_MS << MIN(work.pauses / 2, 10), PAUSE_LONGEST_MS));
	work.pauses++;
}

static void on_found(void)
{
	bool has_work = round_size() > 0 || work.asked_meanwhile;
	keep_the_ready();
	if (round_size() > 0) {
		work.done.step = ERASE_EVENTS;
		take_step(NULL);
	} else if (has_work) {
		pause_work();
	}
}

static void on_step_done(void *context, const struct error *err)
{
	work.is_with_store = false;
	if (sessions_are_stopping())
		return;
	if (err != NULL) {
		if (strcmp(err->message, work.failure.message) != 0)
			log_warn("purge_delayed", "error", err->message);
		work.failure = *err;
		pause_work();
		return;
	}
	enum step step = work.done.step;
	work.done = work.doing;
	if (step == FIND) {
		on_found();
		return;
	}
	work.pauses = 0;
	if (step == FINISH) {
		work.failure = (struct error){0};
		work.finished++;
		waiters_wake(&askers);
	}
	take_step(NULL);
}

static void take_step(void *context)
{
	work.asked_meanwhile = work.is_with_store;
	if (work.is_with_store || sessions_are_stopping())
		return;
	work.is_with_store = true;
	if (work.done.step == FIND)
		store_read(run_step, on_step_done, NULL);
	else if (work.done.step == SCRUB)
		store_write_alone(run_step, on_step_done, NULL);
	else
		store_write_bulk(MIB, run_step, on_step_done, NULL);
}

void purges_resume(void)
{
	work.pauses = 0;
	take_step(NULL);
}

void purges_stop(void)
{
	timer_free(work.pause);
	work.pause = NULL;
	waiters_wake(&askers);
}

/* The call */

struct request {
	struct event_origin named;
	bool was_found;
	bool is_unfinished;
	uint64_t rounds_seen;
};

static void look(struct call *call);

static void read_progress(struct db *db, void *context)
{
	struct request *request = ((struct call *)context)->state;
	request->is_unfinished = former_has_unfinished_purge(db, &request->named);
}

static void on_progress_read(void *context, const struct error *err)
{
	struct call *call = context;
	const struct request *request = call->state;
	const struct error *failure = call->sandbox != NULL && !call->sandbox->removed
					      ? &call->sandbox->failure
					      : &work.failure;
	if (err != NULL)
		call_fail(call, err);
	else if (!request->is_unfinished)
		call_succeed(call, NULL);
	else if (sessions_are_stopping())
		call_refuse(call, E_UNAVAILABLE,
			    "the server is shutting down; the next one finishes the purge");
	else if (call->expired || call->abandoned)
		call_refuse(call, E_UNAVAILABLE,
			    "sandbox \"%s\" is not purged yet, and the server goes on with it; ask "
			    "again to wait for that%s%s",
			    request->named.sandbox,
			    failure->code != E_NONE ? ". The last failure: " : "",
			    failure->message);
	else if (request->rounds_seen != work.finished)
		look(call);
	else
		call_wait(call, &askers, look);
}

static void look(struct call *call)
{
	((struct request *)call->state)->rounds_seen = work.finished;
	store_read(read_progress, on_progress_read, call);
}

static void write_request(struct db *db, void *context)
{
	const struct call *call = context;
	struct request *request = call->state;
	if (call->sandbox != NULL) {
		struct event_origin present = audit_origin(&call->sandbox->row, NULL);
		former_add(db, &present);
	}
	request->was_found =
		former_ask_purge(db, &request->named, audit_covers(request->named.tenant));
}

static void on_request_written(void *context, const struct error *err)
{
	struct call *call = context;
	const struct request *request = call->state;
	if (err != NULL) {
		call_fail(call, err);
	} else if (!request->was_found) {
		call_refuse(call, E_NOT_FOUND,
			    "there is no sandbox \"%s\", and there never was; check the id",
			    request->named.sandbox);
	} else {
		if (call->sandbox != NULL)
			sandbox_delete(call->sandbox);
		purges_resume();
		call_set_deadline(call, AWAIT_MS);
		look(call);
	}
}

void purge_sandbox(struct call *call)
{
	if (call->caller.role < ROLE_ADMIN || call->caller.sandbox_uid[0] != '\0') {
		call_refuse(call, E_FORBIDDEN,
			    "a purge erases evidence, so it needs the role admin; delete the "
			    "sandbox without purge");
		return;
	}
	struct event_origin *named =
		&((struct request *)call_new_state(call, sizeof(struct request)))->named;
	*named = audit_origin(NULL, &call->caller);
	text_copy(named->sandbox, ID_SIZE, json_get_text(call->args, "sandbox", ""));
	text_copy(named->sandbox_uid, ID_SIZE, call->pinned_uid);
	struct sandbox *sandbox = sandbox_find(named->tenant, named->sandbox);
	if (sandbox != NULL &&
	    (call->pinned_uid[0] == '\0' || strcmp(call->pinned_uid, sandbox->row.uid) == 0))
		call->sandbox = sandbox_retain(sandbox);
	store_write(write_request, on_request_written, call);
}
