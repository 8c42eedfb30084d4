#include "sessions/audit/calls.h"

#include "sessions/audit/recording.h"
#include "sessions/process.h"

#include <string.h>
#include <sys/param.h>

#define ARGUMENT_BYTES_MAX (16 * KIB)
#define INPUT_EVENT_BYTES (256 * KIB)

struct call_audit {
	bool recorded;
	bool records_input;
	struct buf input;
	uint64_t input_offset; /* of that, in the call's body */
	bool writing;

	/* Once the call has ended. */
	call_finish_fn *next;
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

static bool is_audited(const struct call *call)
{
	const struct operation *operation = call->operation;
	return operation->role != ROLE_SERVER && !(operation->flags & OPERATION_UNAUDITED) &&
	       (operation->guest_method != NULL || is_change(call));
}

/* What an operator does to the server stays out of the trail of a tenant that it is working in. */
static struct event_origin origin_of(const struct call *call)
{
	struct event_origin origin =
		audit_origin(call->sandbox != NULL ? &call->sandbox->row : NULL, &call->caller);
	if (call->sandbox != NULL)
		return origin;
	const char *sandbox = json_get_text(call->args, "sandbox", "");
	if (id_is_valid(sandbox))
		text_copy(origin.sandbox, sizeof origin.sandbox, sandbox);
	if (call->operation->role == ROLE_OPERATOR)
		text_copy(origin.tenant, sizeof origin.tenant, TENANT_DEFAULT);
	return origin;
}

static void record(struct call *call, const json_t *result, const struct error *err,
		   void (*done)(void *call))
{
	json_t *payload =
		json_pack("{s:o}", "args", describe_arguments(call->args, ARGUMENT_BYTES_MAX));
	if (err != NULL)
		json_object_set_new(payload, "error", json_string(error_name(err->code)));
	else if (result != NULL)
		json_object_set_new(payload, "result", describe_result(result));
	struct event_origin origin = origin_of(call);
	audit_of(call)->recorded = true;
	audit_write(&origin, call->operation->name, payload, done, call);
}

void audit_call_head(struct call *call, const json_t *head)
{
	if (is_covered(call) && is_audited(call) && !audit_of(call)->recorded)
		record(call, head, NULL, NULL);
}

static void advance(struct call *call);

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
	struct event_origin origin = origin_of(call);
	audit_write(&origin, "process.input", payload, on_written, call);
}

static void advance(struct call *call)
{
	struct call_audit *audit = call->audit;
	if (audit->writing)
		return;
	if (audit->input.length > 0) {
		audit->writing = true;
		record_input(call);
	} else if (audit->next != NULL) {
		call->audit = NULL;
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
	if (records) {
		audit->writing = is_change(call);
		record(call, outcome->result, err, audit->writing ? on_written : NULL);
	}
	advance(call);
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
