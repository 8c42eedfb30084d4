#include "sessions/audit/purge.h"

#include "base/log.h"
#include "sessions/audit/recording.h"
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
} work;

struct purge_status purge_status = {.waiters = TAILQ_HEAD_INITIALIZER(purge_status.waiters)};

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
		if (strcmp(err->message, purge_status.failure.message) != 0)
			log_warn("purge_delayed", "error", err->message);
		purge_status.failure = *err;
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
		purge_status.failure = (struct error){0};
		purge_status.rounds++;
		waiters_wake(&purge_status.waiters);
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
	waiters_wake(&purge_status.waiters);
}
