#include "sessions/audit/calls.h"

#include "base/clock.h"
#include "sessions/audit/recording.h"
#include "sessions/process.h"
#include "sessions/store/intent_rows.h"
#include "sessions/store/store.h"

#include <string.h>
#include <sys/param.h>

#define ARGUMENT_BYTES_MAX (16 * KIB)
#define INPUT_EVENT_BYTES (256 * KIB)

struct intent {
	struct call *call;
	call_step *next;
	struct event_origin origin;
	struct buf payload;
	int64_t key;
};

struct call_audit {
	struct intent *intent;
	bool recorded;
	bool records_input;
	struct buf input;
	uint64_t input_offset; /* of that, in the call's body */
	bool writing;

	/* Once the call has ended. */
	call_finish_fn *next;
	bool owes_event;
	struct outcome outcome;
	struct error err;
};

static struct call_audit *audit_of(struct call *call)
{
	if (call->audit == NULL)
		call->audit = mem_alloc(sizeof *call->audit);
	return call->audit;
}

static bool is_covered(const struct call *call)
{
	return audit_covers(call->sandbox != NULL ? call->sandbox->row.tenant
						  : call->caller.tenant);
}

static bool is_change(const struct call *call)
{
	return (call->operation->flags & (OPERATION_CHANGES | OPERATION_REPEATABLE)) != 0;
}

static bool is_export(const struct call *call)
{
	return call_is(call, "getSandbox") && json_get_bool(call->args, "export");
}

static bool is_audited(const struct call *call)
{
	const struct operation *operation = call->operation;
	return operation->role != ROLE_SERVER && !(operation->flags & OPERATION_UNAUDITED) &&
	       (operation->guest_method != NULL || is_change(call) || is_export(call) ||
		(call_is(call, "getSession") && json_get_bool(call->args, "values")));
}

/* `sandbox` may be NULL. */
static struct event_origin origin_of(const struct call *call, const struct sandbox *sandbox)
{
	struct event_origin origin =
		audit_origin(sandbox != NULL ? &sandbox->row : NULL, &call->caller);
	if (sandbox != NULL)
		return origin;
	const char *id = json_get_text(call->args, "sandbox", "");
	if (id_is_valid(id))
		text_copy(origin.sandbox, sizeof origin.sandbox, id);
	if (call->operation->role == ROLE_OPERATOR)
		text_copy(origin.tenant, sizeof origin.tenant, TRAIL_OF_HOST);
	return origin;
}

static void advance(struct call *call);

/* Intents */

static void write_intent(struct db *db, void *context)
{
	struct intent *intent = context;
	intent->key = intent_row_insert(db, &intent->origin, intent->call->operation->name,
					(const char *)intent->payload.data);
}

/* On a full disk the change goes on, since it may be what makes room. */
static void on_intent_written(void *context, const struct error *err)
{
	struct intent *intent = context;
	buf_free(&intent->payload);
	if (err != NULL)
		intent->key = 0;
	intent->call->audit->writing = false;
	(intent->next != NULL ? intent->next : advance)(intent->call);
}

/* A purge finds events by uid. A sandbox that is yet to be made has none, so its content is left
 * out. */
static json_t *describe_intent(const struct call *call)
{
	char time[TIME_TEXT_SIZE];
	json_t *args = call_is(call, "createSandbox") || call_is(call, "forkSandbox")
			       ? json_pack("{s:O*}", "id", json_object_get(call->args, "id"))
			       : describe_arguments(call->args, 4 * KIB);
	return json_pack("{s:o, s:s, s:s}", "args", args, "error", "interrupted", "began",
			 clock_format(clock_wall_ms(), time));
}

void audit_call_begin(struct call *call, call_step *next)
{
	const char *id = json_get_text(call->args, "sandbox", NULL);
	const struct sandbox *sandbox = id != NULL ? sandbox_find(call->caller.tenant, id) : NULL;
	/* A signal must not be overtaken by the input that follows it, and leaves an exit anyway.
	 */
	if (!is_covered(call) || !is_audited(call) || !is_change(call) ||
	    (id != NULL && sandbox == NULL) || call_is(call, "signalProcess")) {
		next(call);
		return;
	}
	struct intent *intent = audit_of(call)->intent = mem_alloc(sizeof *intent);
	*intent = (struct intent){.call = call, .next = next, .origin = origin_of(call, sandbox)};
	auto_json json_t *payload = describe_intent(call);
	json_append(&intent->payload, payload);
	buf_text(&intent->payload);
	call->audit->writing = true;
	store_write_data(intent->payload.length, true, write_intent, on_intent_written, intent);
	/* A create begins with a write of its own, which cannot overtake this one. */
	if (call_is(call, "createSandbox")) {
		intent->next = NULL;
		next(call);
	}
}

static void delete_intent(struct db *db, void *intent)
{
	intent_row_delete(db, ((struct intent *)intent)->key);
}

static void on_intent_deleted(void *intent, const struct error *err)
{
	free(intent);
}

/* For a call that ends with no event. */
static void withdraw_intent(struct intent *intent)
{
	if (intent != NULL && intent->key != 0)
		store_write(delete_intent, on_intent_deleted, intent);
	else
		free(intent);
}

/* Outcomes */

/* A tenant sees a mount only from inside, as in the API. The host's trail has the rest. */
static json_t *conceal_mounts(const struct call *call)
{
	json_t *args = json_copy(call->args);
	json_t *mounts = json_deep_copy(json_object_get(args, "mounts"));
	size_t index;
	json_t *mount;
	json_array_foreach (mounts, index, mount)
		if (json_object_get(mount, "target") != NULL)
			json_object_del(mount, "source");
	if (mounts != NULL)
		json_object_set_new(args, "mounts", mounts);
	return args;
}

static void record_mounts(const struct call *call)
{
	json_t *mounts = json_object_get(call->args, "mounts");
	if (call->sandbox == NULL || json_array_size(mounts) == 0)
		return;
	const struct sandbox_row *row = &call->sandbox->row;
	struct event_origin origin = audit_origin(NULL, &call->caller);
	text_copy(origin.tenant, sizeof origin.tenant, TRAIL_OF_HOST);
	audit_write(&origin, "host.mounted",
		    json_pack("{s:s, s:s, s:s, s:O}", "tenant", row->tenant, "sandbox", row->id,
			      "sandbox_uid", row->uid, "mounts", mounts),
		    NULL, NULL);
}

static void record(struct call *call, const json_t *result, const struct error *err,
		   void (*done)(void *call))
{
	struct event_origin origin = origin_of(call, call->sandbox);
	auto_json json_t *args =
		call->sandbox != NULL ? conceal_mounts(call) : json_incref(call->args);
	json_t *payload = json_pack("{s:o}", "args", describe_arguments(args, ARGUMENT_BYTES_MAX));
	/* Its event is about the new sandbox. */
	if (call_is(call, "forkSandbox"))
		json_object_set(payload, "from", json_object_get(args, "sandbox"));
	if (err != NULL)
		json_object_set_new(payload, "error", json_string(error_name(err->code)));
	else if (result != NULL)
		json_object_set_new(payload, "result", describe_result(result));
	if (err == NULL)
		record_mounts(call);
	struct call_audit *audit = audit_of(call);
	audit->recorded = true;
	audit_write_outcome(audit->intent != NULL ? audit->intent->key : 0, &origin,
			    is_export(call) ? "export" : call->operation->name, payload, done,
			    call);
	free(audit->intent);
	audit->intent = NULL;
}

void audit_call_head(struct call *call, const json_t *head)
{
	if (is_covered(call) && is_audited(call) && !audit_of(call)->recorded)
		record(call, head, NULL, NULL);
}

static void on_written(void *context)
{
	struct call *call = context;
	call->audit->writing = false;
	if (call->audit->next == NULL)
		call_consume_body(call, 0);
	else
		advance(call);
}

static void record_input(struct call *call)
{
	struct call_audit *audit = call->audit;
	size_t length = MIN(audit->input.length, INPUT_EVENT_BYTES);
	json_t *payload = json_pack("{s:s}", "process", call->process->row.id);
	if (json_object_get(call->args, "offset") != NULL) {
		uint64_t offset =
			(uint64_t)json_get_int(call->args, "offset", 0) + audit->input_offset;
		json_object_set(payload, "writer", json_object_get(call->args, "writer"));
		json_object_set_new(payload, "offset", json_integer((json_int_t)offset));
	}
	describe_bytes(payload, "input", audit->input.data, length);
	buf_consume(&audit->input, length);
	audit->input_offset += length;
	struct event_origin origin = origin_of(call, call->sandbox);
	audit_write(&origin, "process.input", payload, on_written, call);
}

static void advance(struct call *call)
{
	struct call_audit *audit = call->audit;
	if (audit->writing)
		return;
	if (audit->owes_event) {
		audit->owes_event = false;
		audit->writing = is_change(call) || call->operation->guest_method == NULL;
		record(call, audit->outcome.result, audit->outcome.err,
		       audit->writing ? on_written : NULL);
		advance(call);
	} else if (audit->input.length > 0) {
		audit->writing = true;
		record_input(call);
	} else if (audit->next != NULL) {
		call->audit = NULL;
		withdraw_intent(audit->intent);
		audit->next(call, &audit->outcome);
		json_decref(audit->outcome.result);
		buf_free(&audit->input);
		free(audit);
	}
}

/* A failure that found no sandbox has touched nothing, and no purge could find its event. */
static bool is_worth_recording(const struct call *call, const struct error *err)
{
	return is_audited(call) && !(call->audit != NULL && call->audit->recorded) &&
	       (err == NULL || call->sandbox != NULL);
}

void audit_call_end(struct call *call, const struct outcome *outcome, call_finish_fn *next)
{
	const struct error *err = outcome->err;
	bool is_on = is_covered(call) && call->operation != NULL;
	if (is_on && err != NULL && err->code == E_FORBIDDEN && call->sandbox == NULL)
		audit_count(.type = "access.denied", .caller = &call->caller,
			    .payload = json_pack("{s:s}", "operation", call->operation->name));
	bool records = is_on && is_worth_recording(call, err);
	if (!records && call->audit == NULL) {
		next(call, outcome);
		return;
	}
	struct call_audit *audit = audit_of(call);
	audit->next = next;
	audit->outcome = (struct outcome){.err = err != NULL ? &audit->err : NULL,
					  .result = json_incref(outcome->result),
					  .created = outcome->created};
	if (err != NULL)
		audit->err = *err;
	audit->owes_event = records;
	advance(call);
}

void audit_call_release(struct call *call)
{
	if (call->audit != NULL)
		withdraw_intent(call->audit->intent);
	free(call->audit);
}

void audit_call_takes_input(struct call *call)
{
	if (is_covered(call) && json_is_true(sandbox_setting(call->sandbox, "record_input")))
		audit_of(call)->records_input = true;
}

void audit_call_consumed(struct call *call, const uint8_t *bytes, size_t length)
{
	if (call->audit == NULL || !call->audit->records_input)
		return;
	buf_append(&call->audit->input, bytes, length);
	advance(call);
}

size_t audit_call_backlog(const struct call *call)
{
	return call->audit != NULL ? call->audit->input.length : 0;
}
