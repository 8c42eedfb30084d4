/* Input, signals and resizes. The guest handles them while it holds the process; afterwards the
 * journal has the answer, and no sandbox is booted to give it. */
#include "base/link.h"
#include "base/signals.h"
#include "sessions/audit/calls.h"
#include "sessions/guest_call.h"
#include "sessions/handlers.h"
#include "sessions/lifecycle/lifecycle.h"
#include "sessions/link/link.h"
#include "sessions/process.h"

#define SETTLE_MS 30000

struct control {
	call_step *ask_guest;
	call_step *answer_from_journal;
};

static void await_guest_or_end(struct call *call)
{
	const struct control *control = call->state;
	const struct process *process = call->process;
	struct error err;
	if (sandbox_check_reachable(call->sandbox, &err) < 0) {
		call_fail(call, &err);
	} else if (process->row.status.active && sandbox_is_paused(call->sandbox)) {
		sandbox_await_running(call, call->operation->run);
	} else if (!process->row.status.active ||
		   (link_is_ready(call->sandbox->link) && process->channel != 0)) {
		call_clear_deadline(call);
		(process->row.status.active ? control->ask_guest
					    : control->answer_from_journal)(call);
	} else if (call->expired) {
		call_refuse(call, E_UNAVAILABLE, "sandbox \"%s\" is not answering; try again",
			    call->sandbox->row.id);
	} else {
		call_wait(call, &call->sandbox->waiters, await_guest_or_end);
	}
}

static void control_process(struct call *call, struct control how)
{
	*(struct control *)call_new_state(call, sizeof how) = how;
	call_set_deadline(call, SETTLE_MS);
	await_guest_or_end(call);
}

static void refuse_ended(struct call *call, const char *consequence)
{
	const struct process_row *row = &call->process->row;
	call_refuse(call, E_CONFLICT, "process \"%s\" %s, so %s", row->id,
		    row->status.state == PROCESS_LOST ? "was lost" : "has exited", consequence);
}

/* Signals */

static void send_signal(struct call *call)
{
	call->urgent = true;
	sandbox_let_exits_through(call->sandbox);
	guest_call(call, "signal", guest_arguments(call), GUEST_KEYED);
}

static void signal_nobody(struct call *call)
{
	call_succeed(call, json_pack("{s:i}", "signalled", 0));
}

void signal_process(struct call *call)
{
	const char *name = json_get_text(call->args, "signal", "");
	if (signal_from_name(name) < 0)
		call_refuse(call, E_INVALID,
			    "there is no signal \"%s\"; use a name such as TERM, INT or KILL",
			    name);
	else
		control_process(call, (struct control){send_signal, signal_nobody});
}

/* Resizes */

static void send_resize(struct call *call)
{
	call->urgent = true;
	guest_call(call, "resize", guest_arguments(call), GUEST_KEYED);
}

static void refuse_resize(struct call *call)
{
	refuse_ended(call, "it cannot be resized");
}

void resize_process(struct call *call)
{
	if (!json_get_bool(call->process->row.note, "tty"))
		call_refuse(call, E_CONFLICT, "process \"%s\" has no terminal; start it with tty",
			    call->process->row.id);
	else
		control_process(call, (struct control){send_resize, refuse_resize});
}

/* Input */

/* Under an Idempotency-Key, unnamed input has a writer of its own, so that even a part of it is
 * never taken twice. The guest keeps those apart from the writers that callers name. */
static json_t *input_arguments(const struct call *call)
{
	json_t *args = guest_arguments(call);
	if (call->key[0] != '\0' && json_object_get(args, "writer") == NULL) {
		json_object_set_new(args, "writer", json_string(call->key));
		json_object_set_new(args, "offset", json_integer(0));
		json_object_set_new(args, "one_off", json_true());
	}
	return args;
}

static void send_input(struct call *call)
{
	audit_call_takes_input(call);
	json_t *args = input_arguments(call);
	/* It crosses the link in parts, between which a later call must not slip. */
	if (call->body_ended && call->body.length > LINK_CALL_CREDIT)
		json_object_set_new(args, "whole", json_true());
	guest_call(call, "input", args, 0);
}

struct resend {
	uint64_t offset;
	uint64_t taken;
};

/* The input may be a resend of the very bytes that made the process exit. */
static void skip_taken_input(struct call *call)
{
	struct resend *resend = call->state;
	if (call_give_up(call))
		return;
	bool has_bytes = call->body.length > 0;
	resend->offset += call->body.length;
	if (has_bytes && resend->offset > resend->taken) {
		refuse_ended(call, "it takes no more input");
		return;
	}
	call_consume_body(call, call->body.length);
	if (call->body_ended && call->body.length == 0) {
		call_succeed(call, json_pack("{s:I}", "offset", (json_int_t)resend->taken));
		return;
	}
	call_wait(call, NULL, skip_taken_input);
	if (call->body.length > 0 || call->abandoned)
		call_wake(call);
}

static void answer_input(struct call *call)
{
	auto_json json_t *args = input_arguments(call);
	int64_t taken =
		json_get_int(call->process->row.writers, json_get_text(args, "writer", ""), 0);
	struct resend *resend = call_new_state(call, sizeof *resend);
	*resend = (struct resend){.offset = (uint64_t)json_get_int(args, "offset", taken),
				  .taken = (uint64_t)taken};
	skip_taken_input(call);
}

void write_input(struct call *call)
{
	bool has_writer = json_object_get(call->args, "writer") != NULL;
	bool has_offset = json_object_get(call->args, "offset") != NULL;
	if (has_offset && !has_writer)
		call_refuse(call, E_INVALID,
			    "an offset counts in one writer's input; give writer too");
	else if (has_writer && !has_offset && call->key[0] != '\0')
		call_refuse(call, E_INVALID,
			    "with a writer, it is the offset that makes a repeat safe; give offset "
			    "too");
	else
		control_process(call, (struct control){send_input, answer_input});
}
