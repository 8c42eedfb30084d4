#include "sessions/idempotency.h"

#include "sessions/digest.h"
#include "sessions/link/link.h"
#include "sessions/sandbox.h"
#include "sessions/store/key_rows.h"
#include "sessions/store/store.h"
#include "sessions/wall_clock.h"

#include <string.h>

struct claim {
	struct call *call;
	call_step *next;
	struct waiters repeats; /* calls with the same key, which wait their turn */
	struct key_row row;
	struct key_row earlier;
	bool is_repeat;
	struct sandbox *entrusted_to;

	struct error err;
	json_t *result;
	bool created;
	struct buf result_text;
};

static struct map claims;

static void deliver(struct claim *claim, const struct outcome *outcome)
{
	map_remove(&claims, TEXT_KEY(claim->row.key));
	waiters_wake(&claim->repeats);
	call_deliver(claim->call, outcome);
}

static void claim_free(struct claim *claim)
{
	sandbox_release(claim->entrusted_to);
	json_decref(claim->earlier.result);
	json_decref(claim->result);
	buf_free(&claim->result_text);
	free(claim);
}

static void forget_in_guest(void *context)
{
	struct claim *claim = context;
	if (claim->entrusted_to->link != NULL)
		link_forget_key(claim->entrusted_to->link, claim->row.key);
	claim_free(claim);
}

static void write_outcome(struct db *db, void *context)
{
	struct claim *claim = context;
	if (claim->err.code == E_NONE)
		key_row_set_result(db, claim->row.key, (const char *)claim->result_text.data);
	else
		key_row_delete(db, claim->row.key);
}

/* The caller learns the outcome even if it could not be recorded: the key then stays in doubt. */
static void on_settled(void *context, const struct error *store_err)
{
	struct claim *claim = context;
	const struct error *err = claim->err.code == E_NONE ? NULL : &claim->err;
	deliver(claim,
		&(struct outcome){.err = err, .result = claim->result, .created = claim->created});
	if (err == NULL && store_err == NULL && claim->entrusted_to != NULL)
		store_after_sync(forget_in_guest, claim);
	else
		claim_free(claim);
}

void idempotency_settle(struct call *call, const struct outcome *outcome)
{
	struct claim *claim = call->claim;
	const struct error *err = outcome->err;
	if (err != NULL && claim->is_repeat && err->code == E_NOT_FOUND &&
	    (call->operation->flags & OPERATION_REMOVES))
		err = NULL;
	if (err == NULL) {
		claim->result = json_incref(outcome->result);
		claim->created = outcome->created;
		auto_json json_t *record = json_pack("{s:O*, s:b}", "result", claim->result,
						     "created", claim->created);
		json_append(&claim->result_text, record);
		buf_text(&claim->result_text);
	} else {
		claim->err = *err;
	}
	/* A plain failure frees the key. One that leaves any attempt's fate open does not. */
	if (err != NULL && (claim->is_repeat || err->code == E_UNAVAILABLE))
		on_settled(claim, NULL);
	else
		store_write(write_outcome, on_settled, claim);
}

int idempotency_entrust_to_guest(struct call *call, struct error *err)
{
	struct claim *claim = call->claim;
	if (claim->is_repeat &&
	    call->sandbox->row.stopped_at >= wall_clock_lowest_since(claim->earlier.created_at))
		return fail(err, E_CONFLICT,
			    "the sandbox stopped during an earlier attempt with this "
			    "Idempotency-Key, which"
			    " may or may not have been carried out; check, and repeat it with a "
			    "new key");
	claim->entrusted_to = sandbox_retain(call->sandbox);
	return 0;
}

static void write_claim(struct db *db, void *context)
{
	struct claim *claim = context;
	claim->is_repeat = claim->is_repeat || key_row_find(db, claim->row.key, &claim->earlier);
	if (!claim->is_repeat)
		key_row_insert(db, &claim->row);
}

static void on_claimed(void *context, const struct error *err)
{
	struct claim *claim = context;
	struct call *call = claim->call;
	const json_t *record = claim->earlier.result;
	struct error mismatch;
	if (err == NULL && json_get_bool(record, "purged")) {
		fail(&mismatch, E_GONE,
		     "this Idempotency-Key was used for a sandbox that has been purged since; "
		     "choose a new one");
		err = &mismatch;
	} else if (err == NULL && claim->is_repeat &&
		   strcmp(claim->earlier.fingerprint, claim->row.fingerprint) != 0) {
		fail(&mismatch, E_CONFLICT,
		     "this Idempotency-Key was used for a different request; choose a new one");
		err = &mismatch;
	}
	if (err != NULL || record != NULL) {
		deliver(claim, &(struct outcome){.err = err,
						 .result = json_object_get(record, "result"),
						 .created = json_get_bool(record, "created")});
		claim_free(claim);
		return;
	}
	if (claim->is_repeat && claim->earlier.sandbox_uid[0] != '\0')
		text_copy(call->pinned_uid, sizeof call->pinned_uid, claim->earlier.sandbox_uid);
	call->claim = claim;
	claim->next(call);
}

static void take_turn(struct call *call)
{
	struct claim *holder = map_get(&claims, TEXT_KEY(call->key));
	if (holder != NULL) {
		if (!call->abandoned || !call_give_up(call))
			call_wait(call, &holder->repeats, take_turn);
		return;
	}

	struct claim *claim = call->state;
	call->state = NULL;
	TAILQ_INIT(&claim->repeats);
	claim->row.created_at = wall_clock_now();
	text_copy(claim->row.key, sizeof claim->row.key, call->key);
	auto_json json_t *request = json_pack("[s, O]", call->operation->name, call->args);
	digest_json(claim->row.fingerprint, request);
	const struct sandbox *sandbox =
		sandbox_find(call->caller.tenant, json_get_text(call->args, "sandbox", ""));
	if (sandbox != NULL)
		text_copy(claim->row.sandbox_uid, sizeof claim->row.sandbox_uid, sandbox->row.uid);
	map_put(&claims, TEXT_KEY(call->key), claim);
	store_write(write_claim, on_claimed, claim);
}

void idempotency_claim(struct call *call, call_step *next)
{
	struct claim *claim = call_new_state(call, sizeof *claim);
	claim->call = call;
	claim->next = next;
	take_turn(call);
}
