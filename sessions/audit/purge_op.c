/* Asking for a purge, and waiting until it is done. */
#include "sessions/audit/purge.h"
#include "sessions/audit/recording.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/sessions.h"
#include "sessions/store/former_rows.h"
#include "sessions/store/store.h"

#include <string.h>

#define AWAIT_MS 120000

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
					      : &purge_status.failure;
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
	else if (request->rounds_seen != purge_status.rounds)
		look(call);
	else
		call_wait(call, &purge_status.waiters, look);
}

static void look(struct call *call)
{
	((struct request *)call->state)->rounds_seen = purge_status.rounds;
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
	struct request *request = call_new_state(call, sizeof *request);
	struct event_origin *named = &request->named;
	*named = audit_origin(NULL, &call->caller);
	text_copy(named->sandbox, ID_SIZE, json_get_text(call->args, "sandbox", ""));
	text_copy(named->sandbox_uid, ID_SIZE, call->pinned_uid);
	struct sandbox *sandbox = sandbox_find(named->tenant, named->sandbox);
	if (sandbox != NULL &&
	    (call->pinned_uid[0] == '\0' || strcmp(call->pinned_uid, sandbox->row.uid) == 0))
		call->sandbox = sandbox_retain(sandbox);
	store_write(write_request, on_request_written, call);
}
