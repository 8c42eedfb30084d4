/* A call as its operation sees it. Private to sessions/.
 *
 * An operation is a chain of steps. Each step ends by finishing the call, by waiting, or by handing
 * it to something that promises a next step. A call lives until it is finished, even if its caller
 * has left, so a step never finds it freed. */
#pragma once

#include "base/id.h"
#include "sessions/access/access.h"
#include "sessions/call.h"

#include <sys/queue.h>

typedef void call_step(struct call *call);

/* Calls that wait for something to change. */
TAILQ_HEAD(waiters, call);

enum operation_flag {
	/* It changes something, so an Idempotency-Key is recorded for it. */
	OPERATION_CHANGES = 1 << 0,
	/* It changes something, and keeps a repeat harmless by itself. */
	OPERATION_REPEATABLE = 1 << 1,
	/* If a repeat finds nothing, the first attempt succeeded. */
	OPERATION_REMOVES = 1 << 2,
	/* Raw bytes pass both ways, and each way ends by itself. */
	OPERATION_TUNNEL = 1 << 3,
	/* It goes on until its caller leaves. */
	OPERATION_ENDLESS = 1 << 4,
	/* It only watches, and keeps no sandbox awake. */
	OPERATION_PASSIVE = 1 << 5,
	/* The audit trail has each change and each call of a guest, unless it has this flag. */
	OPERATION_UNAUDITED = 1 << 6,
};

struct operation {
	const char *name;
	enum role role;
	unsigned flags;
	call_step *run;
	/* For an operation that the guest carries out: see guest_operation. */
	const char *guest_method;
};

struct call {
	const struct operation *operation;
	json_t *args;
	struct caller caller;
	/* Found from the arguments "sandbox" and "process" before the operation runs. */
	struct sandbox *sandbox;
	struct process *process;
	char pinned_uid[ID_SIZE];
	/* A digest of the Idempotency-Key, or empty. */
	char key[ID_SIZE];
	struct claim *claim;
	/* These two are let go of when the call ends. */
	struct hold *hold;
	struct snapshot *snapshot;
	struct access_watch watch;
	/* Members that are added to the result only as it is delivered, so that no record has them.
	 */
	json_t *shown_once;

	struct buf body;
	bool body_ended;
	bool paused;    /* the caller wants no piece for now */
	bool abandoned; /* the caller has left */
	bool urgent;    /* the guest answers it at once, so it never waits behind other calls */
	bool expired;   /* the deadline has passed */
	/* The running step's own. It is freed with the call. */
	void *state;

	/* The rest is call.c's. */
	const struct call_events *events;
	void *context;
	call_step *step;
	struct waiters *waiting_in;
	TAILQ_ENTRY(call) waiting;
	struct timer *deadline;
	double began; /* by metrics_now */
	struct call_audit *audit;
	bool wake_deferred;
	bool body_was_full;
	struct error refusal;
};

/* Authorises and checks a new call, finds what it names, and runs its operation. */
void operations_dispatch(struct call *call);
const struct operation *operations_find(const char *name);
/* Fails if the table has an operation that the OpenAPI document lacks. */
int operations_check(struct error *err);
bool call_is(const struct call *call, const char *operation);

/* Runs `step` once anything has happened: more body, a resume, a cancel, the deadline, call_wake,
 * or waiters_wake on `waiters` (which may be NULL). The step checks what it is waiting for. */
void call_wait(struct call *call, struct waiters *waiters, call_step *step);
void call_wake(struct call *call);
void waiters_wake(struct waiters *waiters);
/* Clears `expired`, and sets it after this long. */
void call_set_deadline(struct call *call, uint64_t delay_ms);
void call_clear_deadline(struct call *call);
/* Frees the state that there was, and gives zeroed state. */
void *call_new_state(struct call *call, size_t size);

void call_consume_body(struct call *call, size_t length);
void call_send_head(struct call *call, const json_t *head);
void call_send_piece(struct call *call, const struct piece *piece);

/* These finish the call. They take `result`, which may be NULL. */
void call_succeed(struct call *call, json_t *result);
void call_succeed_created(struct call *call, json_t *result, bool created);
void call_fail(struct call *call, const struct error *err);
void call_refuse(struct call *call, enum error_code code, const char *format, ...) PRINTF(3, 4);
/* Finishes a call whose caller has left, or whose sandbox is being deleted. Returns whether it did.
 */
bool call_give_up(struct call *call);
/* Tells the caller that the call has failed, and goes on as if it had left. */
void call_break_off(struct call *call, const struct error *err);
/* Tells the caller and frees the call, with no regard to its claim. */
void call_deliver(struct call *call, const struct outcome *outcome);

/* The id for what the call creates: the caller's, else one that follows from its key, else a random
 * one. */
void call_choose_id(const struct call *call, const char *prefix, char id[ID_SIZE]);
/* For a list: the `cursor` argument as a key, and the `limit` argument. */
int64_t call_cursor(const struct call *call, int64_t fallback);
size_t call_page_size(const struct call *call);
/* Takes `items`. A `next_cursor` of 0 means that this is the last page. */
void call_succeed_page(struct call *call, json_t *items, int64_t next_cursor);
