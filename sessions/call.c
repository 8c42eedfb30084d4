#include "sessions/call.h"

#include "base/net/loop.h"
#include "sessions/access/reveal.h"
#include "sessions/audit/calls.h"
#include "sessions/digest.h"
#include "sessions/idempotency.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/lifecycle/snapshot.h"
#include "sessions/metrics/metrics.h"
#include "sessions/process.h"

#include <stdarg.h>
#include <string.h>

#define BODY_BACKLOG (256 * KIB)
#define KEY_LENGTH_MAX 255
#define PAGE_SIZE_DEFAULT 100

static void begin(struct call *call)
{
	if (call->refusal.code != E_NONE)
		call_fail(call, &call->refusal);
	else
		operations_dispatch(call);
}

static int read_request(struct call *call, const struct call_request *request, struct error *err)
{
	call->operation = operations_find(request->operation);
	if (call->operation == NULL)
		return fail(err, E_UNSUPPORTED, "there is no operation %s", request->operation);
	const char *key = request->idempotency_key;
	if (key != NULL && (key[0] == '\0' || strlen(key) > KEY_LENGTH_MAX))
		return fail(err, E_INVALID, "an Idempotency-Key has 1 to %d characters",
			    KEY_LENGTH_MAX);
	if (key != NULL) {
		auto_free char *scoped = access_scoped_name(&call->caller, key);
		digest_text(call->key, "", scoped);
	}
	if (request->sandbox_uid != NULL && !id_is_valid(request->sandbox_uid))
		return fail(err, E_INVALID, "Sandbar-Uid must be the uid of a sandbox");
	if (request->sandbox_uid != NULL)
		text_copy(call->pinned_uid, sizeof call->pinned_uid, request->sandbox_uid);
	return 0;
}

struct call *call_start(const struct call_request *request, const struct call_events *events,
			void *context)
{
	struct call *call = mem_alloc(sizeof *call);
	call->args = request->args != NULL ? json_incref(request->args) : json_object();
	call->caller = request->caller;
	call->began = metrics_now();
	call->events = events;
	call->context = context;
	read_request(call, request, &call->refusal);
	call_wait(call, NULL, begin);
	call_wake(call);
	return call;
}

static bool is_body_full(const struct call *call)
{
	return call->body.length + audit_call_backlog(call) >= BODY_BACKLOG;
}

bool call_write(struct call *call, const void *data, size_t length)
{
	buf_append(&call->body, data, length);
	call_wake(call);
	call->body_was_full = is_body_full(call);
	return !call->body_was_full;
}

void call_end_body(struct call *call)
{
	call->body_ended = true;
	call_wake(call);
}

void call_resume(struct call *call)
{
	call->paused = false;
	call_wake(call);
}

void call_cancel(struct call *call)
{
	if (call == NULL)
		return;
	call->abandoned = true;
	call_wake(call);
}

bool call_is(const struct call *call, const char *operation)
{
	return strcmp(call->operation->name, operation) == 0;
}

void call_wait(struct call *call, struct waiters *waiters, call_step *step)
{
	call->step = step;
	call->waiting_in = waiters;
	if (waiters != NULL)
		TAILQ_INSERT_TAIL(waiters, call, waiting);
}

static void run_step(void *context)
{
	struct call *call = context;
	call_step *step = call->step;
	call->step = NULL;
	call->wake_deferred = false;
	step(call);
}

void call_wake(struct call *call)
{
	if (call->step == NULL || call->wake_deferred)
		return;
	if (call->waiting_in != NULL)
		TAILQ_REMOVE(call->waiting_in, call, waiting);
	call->waiting_in = NULL;
	call->wake_deferred = true;
	loop_defer(run_step, call);
}

void waiters_wake(struct waiters *waiters)
{
	while (!TAILQ_EMPTY(waiters))
		call_wake(TAILQ_FIRST(waiters));
}

static void on_deadline(void *context)
{
	struct call *call = context;
	call->expired = true;
	call_wake(call);
}

void call_set_deadline(struct call *call, uint64_t delay_ms)
{
	if (call->deadline == NULL)
		call->deadline = timer_new(on_deadline, call);
	call->expired = false;
	timer_start(call->deadline, delay_ms);
}

void call_clear_deadline(struct call *call)
{
	timer_free(call->deadline);
	call->deadline = NULL;
	call->expired = false;
}

void *call_new_state(struct call *call, size_t size)
{
	free(call->state);
	call->state = mem_alloc(size);
	return call->state;
}

void call_consume_body(struct call *call, size_t length)
{
	audit_call_consumed(call, call->body.data, length);
	buf_consume(&call->body, length);
	if (!call->body_was_full || is_body_full(call))
		return;
	call->body_was_full = false;
	if (!call->abandoned && call->events->writable != NULL)
		call->events->writable(call->context);
}

void call_send_head(struct call *call, const json_t *head)
{
	audit_call_head(call, head);
	if (!call->abandoned && call->events->head != NULL)
		call->events->head(call->context, head);
}

void call_send_piece(struct call *call, const struct piece *piece)
{
	if (!call->abandoned && call->events->piece != NULL &&
	    !call->events->piece(call->context, piece))
		call->paused = true;
}

void call_break_off(struct call *call, const struct error *err)
{
	if (call->abandoned)
		return;
	call_cancel(call);
	call->events->done(call->context, &(struct outcome){.err = err});
}

void call_deliver(struct call *call, const struct outcome *outcome)
{
	access_watch_stop(&call->watch);
	metrics_note_call(call, outcome->err);
	if (!call->abandoned)
		reveal_outcome(call, outcome);
	audit_call_release(call);
	json_decref(call->shown_once);
	timer_free(call->deadline);
	hold_release(call);
	snapshot_let_go(call->snapshot);
	process_release(call->process);
	sandbox_release(call->sandbox);
	json_decref(call->args);
	buf_free(&call->body);
	free(call->state);
	free(call);
}

static void settle(struct call *call, const struct outcome *outcome)
{
	if (call->claim != NULL)
		idempotency_settle(call, outcome);
	else
		call_deliver(call, outcome);
}

static void finish(struct call *call, const struct outcome *outcome)
{
	audit_call_end(call, outcome, settle);
}

void call_succeed_created(struct call *call, json_t *result, bool created)
{
	finish(call, &(struct outcome){.result = result, .created = created});
	json_decref(result);
}

void call_succeed(struct call *call, json_t *result)
{
	call_succeed_created(call, result, false);
}

void call_fail(struct call *call, const struct error *err)
{
	finish(call, &(struct outcome){.err = err});
}

void call_refuse(struct call *call, enum error_code code, const char *format, ...)
{
	struct error err = {.code = code};
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(err.message, sizeof err.message, format, arguments);
	va_end(arguments);
	call_fail(call, &err);
}

bool call_give_up(struct call *call)
{
	struct error err;
	if (call->abandoned)
		fail(&err, E_TIMEOUT, "the caller left");
	else if (sandbox_check_reachable(call->sandbox, &err) == 0)
		return false;
	call_fail(call, &err);
	return true;
}

void call_choose_id(const struct call *call, const char *prefix, char id[ID_SIZE])
{
	const char *chosen = json_get_text(call->args, "id", NULL);
	if (chosen != NULL)
		text_copy(id, ID_SIZE, chosen);
	else if (call->key[0] != '\0')
		snprintf(id, ID_SIZE, "%.8s%.16s", prefix, call->key);
	else
		id_random(id, prefix, 12);
}

int64_t call_cursor(const struct call *call, int64_t fallback)
{
	const char *cursor = json_get_text(call->args, "cursor", NULL);
	return cursor == NULL ? fallback : strtoll(cursor, NULL, 10);
}

size_t call_page_size(const struct call *call)
{
	return (size_t)json_get_int(call->args, "limit", PAGE_SIZE_DEFAULT);
}

void call_succeed_page(struct call *call, json_t *items, int64_t next_cursor)
{
	json_t *cursor =
		next_cursor == 0 ? json_null() : json_sprintf("%lld", (long long)next_cursor);
	call_succeed(call, json_pack("{s:o, s:o}", "items", items, "next_cursor", cursor));
}
