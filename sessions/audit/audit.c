#include "sessions/audit/processes.h"
#include "sessions/audit/purge.h"
#include "sessions/audit/recording.h"
#include "sessions/sandbox.h"
#include "sessions/sessions.h"
#include "sessions/store/access_rows.h"
#include "sessions/store/audited_logs.h"
#include "sessions/store/former_rows.h"
#include "sessions/store/intent_rows.h"
#include "sessions/store/store.h"
#include "sessions/templates/own.h"

#include <string.h>

/* Of events that nobody waits for. */
#define UNWRITTEN_BYTES_MAX (32 * MIB)

struct writing {
	struct event_origin origin;
	char type[ID_SIZE];
	struct buf payload;
	int64_t intent;
	int64_t stands_for; /* how many events are lost with it */
	loop_fn *done;
	void *context;
};

struct waiters audit_followers = TAILQ_HEAD_INITIALIZER(audit_followers);
uint64_t audit_commits;
static size_t unwritten_bytes;

bool audit_covers(const char *tenant)
{
	return !sessions_settings->no_audit && strcmp(tenant, TENANT_OF_TEMPLATES) != 0;
}

struct event_origin audit_origin(const struct sandbox_row *sandbox, const struct caller *caller)
{
	struct event_origin origin = {.tenant = TENANT_DEFAULT};
	if (caller != NULL) {
		text_copy(origin.role, sizeof origin.role, role_name(caller->role));
		text_copy(origin.token, sizeof origin.token, caller->token);
		if (caller->tenant[0] != '\0')
			text_copy(origin.tenant, sizeof origin.tenant, caller->tenant);
	}
	if (sandbox != NULL) {
		text_copy(origin.tenant, sizeof origin.tenant, sandbox->tenant);
		text_copy(origin.sandbox, sizeof origin.sandbox, sandbox->id);
		text_copy(origin.sandbox_uid, sizeof origin.sandbox_uid, sandbox->uid);
	}
	return origin;
}

static void write_event(struct db *db, void *context)
{
	const struct writing *writing = context;
	event_append_text(db, &writing->origin, writing->type, (const char *)writing->payload.data);
	if (writing->intent != 0)
		intent_row_delete(db, writing->intent);
}

static void on_written(void *context, const struct error *err)
{
	struct writing *writing = context;
	unwritten_bytes -= sizeof *writing + writing->payload.length;
	if (err != NULL)
		counts_add_lost(writing->origin.tenant, writing->stands_for);
	if (writing->done != NULL)
		writing->done(writing->context);
	buf_free(&writing->payload);
	free(writing);
}

void audit_write(const struct event_origin *origin, const char *type, json_t *payload,
		 loop_fn *done, void *context)
{
	audit_write_outcome(0, origin, type, payload, done, context);
}

void audit_write_outcome(int64_t intent, const struct event_origin *origin, const char *type,
			 json_t *payload, loop_fn *done, void *context)
{
	auto_json json_t *owned = payload != NULL ? payload : json_object();
	int64_t stands_for =
		strcmp(type, EVENT_TYPE_LOST) == 0 ? json_get_int(owned, "count", 1) : 1;
	if (done == NULL && unwritten_bytes > UNWRITTEN_BYTES_MAX) {
		counts_add_lost(origin->tenant, stands_for);
		return;
	}
	struct writing *writing = mem_alloc(sizeof *writing);
	*writing = (struct writing){.origin = *origin,
				    .intent = intent,
				    .stands_for = stands_for,
				    .done = done,
				    .context = context};
	text_copy(writing->type, sizeof writing->type, type);
	json_append(&writing->payload, owned);
	buf_text(&writing->payload);
	unwritten_bytes += sizeof *writing + writing->payload.length;
	/* Events can be caused at will, so they must leave room for a delete. */
	store_write_data(writing->payload.length, true, write_event, on_written, writing);
}

static struct event_origin origin_of(const struct audit_event *event)
{
	return audit_origin(event->sandbox != NULL ? &event->sandbox->row : NULL, event->caller);
}

void audit_record_event(const struct audit_event *event)
{
	struct event_origin origin = origin_of(event);
	if (audit_covers(origin.tenant))
		audit_write(&origin, event->type, event->payload, NULL, NULL);
	else
		json_decref(event->payload);
}

void audit_count_event(const struct audit_event *event)
{
	struct event_origin origin = origin_of(event);
	if (audit_covers(origin.tenant))
		counts_add(&origin, event->type, event->payload);
	else
		json_decref(event->payload);
}

void audit_sandbox_state(struct db *db, const struct sandbox_row *row)
{
	const char *state = sandbox_state_name(row->state);
	if (!audit_covers(row->tenant) || row->state == SANDBOX_STARTING ||
	    row->state == SANDBOX_SUSPENDING || row->state == SANDBOX_DELETING ||
	    audited_sandbox_has_state(db, row->key, state))
		return;
	struct event_origin origin = audit_origin(row, NULL);
	auto_free char *type = mem_printf("sandbox.%s", state);
	/* As in the API, what may tell of the host is left to the server's log. */
	bool is_shown = row->reason[0] != '\0' && row->state != SANDBOX_FAILED &&
			strchr(row->reason, '/') == NULL;
	json_t *reason = !is_shown ? NULL : json_from_text(row->reason);
	event_append(db, &origin, type, json_pack("{s:o*}", "reason", reason));
}

void audit_sandbox_dropped(struct db *db, const struct sandbox_row *row)
{
	struct event_origin origin = audit_origin(row, NULL);
	if (former_is_noted(db, row->uid))
		return;
	audit_logs_cut_off(db, row->key);
	former_note_deleted(db, &origin, audit_covers(row->tenant));
}

void audit_attach(const struct caller *caller, const json_t *args)
{
	audit_record(.type = "attach", .caller = caller,
		     .sandbox = sandbox_find(caller->tenant, json_get_text(args, "sandbox", "")),
		     .payload = json_pack("{s:o}", "args", describe_arguments(args, KIB)));
}

void audit_failed_login(const char *address, const struct error *why)
{
	/* What follows is advice. */
	size_t length = strcspn(why->message, ";");
	audit_count(.type = "login.failed",
		    .caller = &(struct caller){.role = ROLE_ANONYMOUS, .tenant = TRAIL_OF_HOST},
		    .payload = json_pack("{s:s, s:o}", "address", address, "reason",
					 json_from_bytes(why->message, length)));
}

static void wake_followers(void *context)
{
	audit_commits++;
	waiters_wake(&audit_followers);
}

static void record_disabling(struct db *db, void *context)
{
	for (struct trail trail = {0}; trail_next(db, &trail);) {
		struct event_origin origin = {0};
		text_copy(origin.tenant, sizeof origin.tenant, trail.tenant);
		event_append_text(db, &origin, "audit.disabled", "{}");
	}
}

static void record_interrupted(struct db *db, void *context)
{
	intent_rows_record(db);
}

static void ignore_outcome(void *context, const struct error *err)
{
}

void audit_start(void)
{
	store_watch_events(wake_followers);
	store_write(record_interrupted, ignore_outcome, NULL);
	if (sessions_settings->no_audit)
		store_write(record_disabling, ignore_outcome, NULL);
	purges_resume();
}

void audit_stop(void)
{
	counts_flush();
	purges_stop();
	wake_followers(NULL);
}
