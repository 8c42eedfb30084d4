#include "sessions/lifecycle/hold.h"

#include "base/clock.h"
#include "sessions/lifecycle/steps.h"
#include "sessions/link/link.h"

#define ANSWER_MS 60000
#define COMMIT_CHECK_MS 1
/* For a transfer that is under way. After that it is paused, or broken off. */
#define TRANSFER_PATIENCE_MS 5000

struct hold {
	call_step *next;
	call_step *once_frozen;
	bool keep;
	unsigned failures;
	unsigned link;
	int64_t frozen_at;
	const char *operation;
	json_t *args;
	struct call *question;
	json_t *answer;
	struct error refusal;
};

static bool give_up(struct call *call)
{
	struct error err;
	if (sandbox_check_alive(call->sandbox, &err) == 0)
		return false;
	call_fail(call, &err);
	return true;
}

static void proceed(struct call *call)
{
	call_clear_deadline(call);
	call->hold->next(call);
}

static void await_turn(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	if (give_up(call) || call_give_up(call))
		return;
	if (sandbox->holder == NULL &&
	    (sandbox->row.state == SANDBOX_RUNNING || sandbox_is_at_rest(sandbox))) {
		sandbox->holder = call;
		sandbox->wanted = false;
		call->hold->failures = sandbox->failures;
		proceed(call);
	} else if (sandbox->failures != call->hold->failures && sandbox->holder == NULL) {
		call_fail(call, &sandbox->failure);
	} else {
		call_wait(call, &sandbox->waiters, await_turn);
	}
}

void hold_take(struct call *call, call_step *next)
{
	call->hold = mem_alloc(sizeof *call->hold);
	*call->hold = (struct hold){.next = next, .failures = call->sandbox->failures};
	await_turn(call);
}

void hold_seize(struct call *call)
{
	call->hold = mem_alloc(sizeof *call->hold);
	call->sandbox->holder = call;
	call->sandbox->busy = true;
}

void hold_release(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	auto_free struct hold *hold = call->hold;
	if (hold == NULL)
		return;
	call->hold = NULL;
	call_cancel(hold->question);
	json_decref(hold->args);
	json_decref(hold->answer);
	if (sandbox->holder != call)
		return;
	if (sandbox->frozen && link_is_ready(sandbox->link))
		sandbox_call(sandbox, "thawGuest", NULL, NULL, NULL);
	sandbox->holder = NULL;
	sandbox->frozen = false;
	sandbox->parking = false;
	sandbox->wanted = false;
	sandbox->used_at = clock_steady_ms();
	waiters_wake(&sandbox->waiters);
}

/* Asking */

static void on_answer(void *context, const struct outcome *outcome)
{
	struct call *call = context;
	call->hold->question = NULL;
	call->hold->answer = outcome->result != NULL ? json_incref(outcome->result) : json_object();
	if (outcome->err != NULL)
		call->hold->refusal = *outcome->err;
	call_wake(call);
}

static void await_answer(struct call *call)
{
	static const struct call_events events = {.done = on_answer};
	struct sandbox *sandbox = call->sandbox;
	struct hold *hold = call->hold;
	if (give_up(call))
		return;
	if (hold->refusal.code != E_NONE || sandbox->row.state != SANDBOX_RUNNING) {
		call_refuse(call, E_UNAVAILABLE, "sandbox \"%s\" did not pause; try again: %s",
			    sandbox->row.id,
			    hold->refusal.code != E_NONE ? hold->refusal.message
							 : sandbox->row.reason);
	} else if (hold->answer != NULL) {
		proceed(call);
	} else if (call->expired) {
		call_refuse(call, E_UNAVAILABLE,
			    "sandbox \"%s\" has not answered for %d s; try again, or suspend it to "
			    "disk",
			    sandbox->row.id, ANSWER_MS / 1000);
	} else {
		if (hold->question == NULL && link_is_ready(sandbox->link)) {
			hold->link = sandbox->links;
			hold->question = sandbox_call(sandbox, hold->operation,
						      json_incref(hold->args), &events, call);
		}
		call_wait(call, &sandbox->waiters, await_answer);
	}
}

void hold_ask(struct call *call, const char *operation, json_t *args, call_step *next)
{
	struct hold *hold = call->hold;
	json_decref(hold->args);
	json_decref(hold->answer);
	hold->operation = operation;
	hold->args = args;
	hold->answer = NULL;
	hold->next = next;
	call_set_deadline(call, ANSWER_MS);
	await_answer(call);
}

const json_t *hold_answer(const struct call *call)
{
	return call->hold->answer;
}

/* Freezing */

int hold_check_still(const struct call *call, struct error *err)
{
	const struct sandbox *sandbox = call->sandbox;
	if (sandbox_check_alive(sandbox, err) < 0)
		return -1;
	bool is_still = sandbox->frozen ? sandbox->row.state == SANDBOX_RUNNING &&
						  link_is_ready(sandbox->link) &&
						  sandbox->links == call->hold->link
					: sandbox_is_parked(sandbox) || sandbox_is_stopped(sandbox);
	if (!is_still)
		return fail(err, E_UNAVAILABLE, "sandbox \"%s\" did not stay paused; try again",
			    sandbox->row.id);
	return 0;
}

static void await_commits(struct call *call)
{
	struct hold *hold = call->hold;
	struct error err;
	if (hold_check_still(call, &err) < 0) {
		call_fail(call, &err);
	} else if (call->sandbox->uncommitted_bytes == 0) {
		hold->next = hold->once_frozen;
		proceed(call);
	} else if (clock_steady_ms() - hold->frozen_at > ANSWER_MS) {
		call_refuse(
			call, E_UNAVAILABLE,
			"the output of sandbox \"%s\" cannot be stored yet; see the server's log",
			call->sandbox->row.id);
	} else {
		call_set_deadline(call, COMMIT_CHECK_MS);
		call_wait(call, NULL, await_commits);
	}
}

static void on_frozen(struct call *call)
{
	call->hold->frozen_at = clock_steady_ms();
	await_commits(call);
}

static void await_quiet(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	if (give_up(call))
		return;
	if (sandbox->starts_being_recorded > 0 || (sandbox->brief_calls > 0 && !call->expired))
		call_wait(call, &sandbox->waiters, await_quiet);
	else
		proceed(call);
}

void hold_await_quiet(struct call *call, call_step *next)
{
	call->hold->next = next;
	call_set_deadline(call, TRANSFER_PATIENCE_MS);
	await_quiet(call);
}

static void ask_to_freeze(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	/* Only a kernel other than the server's can hold back writes from a copy. */
	bool sync =
		!sandbox->backend->keeps_files_here || sandbox_can_suspend(sandbox, SUSPEND_MEMORY);
	sandbox->frozen = true;
	hold_ask(call, "freezeGuest",
		 json_pack("{s:b, s:b}", "keep", call->hold->keep, "sync", sync), on_frozen);
}

void hold_freeze(struct call *call, bool keep, call_step *next)
{
	call->hold->once_frozen = next;
	call->hold->keep = keep;
	hold_await_quiet(call, ask_to_freeze);
}

/* The box */

static void await_box(struct call *call)
{
	if (give_up(call))
		return;
	if (call->sandbox->busy) {
		call_wait(call, &call->sandbox->waiters, await_box);
		return;
	}
	call->sandbox->busy = true;
	proceed(call);
}

void hold_borrow_box(struct call *call, call_step *next)
{
	call->hold->next = next;
	await_box(call);
}

void hold_return_box(struct call *call)
{
	step_done(call->sandbox);
}

static void await_rest(struct call *call)
{
	struct sandbox *sandbox = call->sandbox;
	if (give_up(call))
		return;
	if (sandbox->failures != call->hold->failures)
		call_fail(call, &sandbox->failure);
	else if (sandbox_is_at_rest(sandbox))
		proceed(call);
	else
		call_wait(call, &sandbox->waiters, await_rest);
}

void hold_await_rest(struct call *call, call_step *next)
{
	call->hold->next = next;
	await_rest(call);
}
