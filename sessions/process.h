/* Processes. An active one stays in memory; any other is loaded when a call names it. */
#pragma once

#include "base/link.h"
#include "sessions/sandbox.h"
#include "sessions/store/process_rows.h"

#define TERMINAL_SIDE_MAX 1000

struct process {
	/* As committed. This is all that callers see. */
	struct process_row row;
	struct sandbox *sandbox;
	int references;
	/* Woken after each commit. */
	struct waiters waiters;
	bool has_had_readers; /* of its log, so its commits are worth caching */
	bool listed;          /* among its sandbox's active processes */
	TAILQ_ENTRY(process) entry;

	/* On the sandbox's present link, or 0. */
	uint32_t channel;

	/* The rest is process_events.c's and process_batch.c's. */
	struct process_status received;
	TAILQ_HEAD(batches, batch) batches;
	bool start_is_awaited;
	struct timer *write_timer;
	bool is_gathering; /* output waits for that timer */
	uint64_t syncing;  /* the sequence number that waits for a sync, or 0 */
};

/* process.c */

/* Takes the row. An active process joins its sandbox's list. The caller has one reference. */
struct process *process_adopt_row(struct sandbox *sandbox, struct process_row *row);
void process_unlist(struct process *process);
struct process *process_retain(struct process *process);
/* Safe with NULL. */
void process_release(struct process *process);

struct process *process_find_active(const struct sandbox *sandbox, const char *id);
/* Runs `next` with call->process set, or NULL if the sandbox has no such id; or fails the call.
 * `id` is copied. */
void process_look_up(struct call *call, const char *id, call_step *next);
json_t *process_to_json(const struct sandbox *sandbox, const struct process_row *row);

/* process_events.c */

/* Checks an event from the guest and has it committed. A failure is the guest's fault. */
int process_receive(struct process *process, const struct link_event *event, struct error *err);
/* Has the start committed as soon as it is reported, without waiting for a quick exit. */
void process_hasten_start(struct process *process);
/* Records that no more will come of it. `reason` counts only if it had not exited. */
void process_lose(struct process *process, const char *reason);
/* Loses those of any epoch but the sandbox's present one. */
void processes_lose_others(struct sandbox *sandbox, const char *reason);

/* process_batch.c */

/* Tells the guest what is committed, once that is synced. */
void process_acknowledge(struct process *process);
/* Forgets the active processes, and what is not yet committed of them. */
void processes_discard(struct sandbox *sandbox);

/* process_start.c */

/* Fails if a definition's `env` has a variable that no program could be started with. */
int process_check_env(const json_t *definition, struct error *err);
/* The payload of a START frame. */
json_t *process_start_message(const struct process *process, const json_t *definition);

/* process_get.c */

/* Finishes the call with call->process, after any wait that its arguments ask for. */
void process_reply(struct call *call, bool created);
