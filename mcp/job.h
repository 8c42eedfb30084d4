/* A job is one running tool call: a chain of small functions, each of which ends by starting the
 * next step or by finishing the job. A step that fails finishes the job with its error. */
#pragma once

#include "mcp/mcp.h"

struct job {
	const struct tool *tool;
	const json_t *declaration; /* the tool's */
	json_t *args;              /* checked against the tool's schema before its handler runs */
	const char *sandbox;       /* where its steps work; at first, the scope's */
	bool in_one_sandbox;       /* the scope names it, so no tool manages sandboxes */
	bool creates_sandbox;
	const char *shell_session; /* the scope's */
	int64_t waited_ms;         /* by earlier attempts at this call */
	struct buf text;           /* the result so far */
	char activity[128];        /* for progress notifications */
	void *state;               /* see job_keep */

	/* What the last call gave. */
	json_t *result; /* for a streamed reply, its head */
	bool created;
	enum error_code error; /* a tolerated one, or E_TIMEOUT when the step's time ran out */
};

typedef void job_fn(struct job *job);

struct step {
	const char *operation;
	json_t *args;   /* taken; may be NULL */
	bool on_server; /* do not add the job's sandbox to the arguments */
	/* This is the tool's one change, so it carries the job's idempotency key. */
	bool keyed;
	bool key_lasts;   /* it names what is made, so a repeat is safe however late */
	const char *body; /* for an operation that takes raw bytes; must outlive the step */
	/* For a streamed reply. Return false when you have enough. */
	bool (*piece)(struct job *job, const struct piece *piece);
	enum error_code tolerated;
	int64_t timeout_ms; /* optional */
	job_fn *then;
};

/* Takes `result`, which is that of tools/call. The job is gone. */
typedef void job_done_fn(void *context, json_t *result);

/* Takes `args` and copies `scope`. `first` runs later, from the loop. */
struct job *job_start(json_t *args, const struct mcp_scope *scope, job_fn *first, job_done_fn *done,
		      void *context);
/* Ends the job without a result. Safe with NULL. */
void job_abandon(struct job *job);

/* Makes job->state zeroed memory that lasts as long as the job. `release` frees what it holds. */
void *job_keep(struct job *job, size_t size, void (*release)(void *state));

bool job_has_argument(const struct job *job, const char *name);
/* Copies the tool's arguments with these names, up to a NULL, into `args`, and returns them. */
json_t *job_pass_arguments(const struct job *job, json_t *args, ...) __attribute__((sentinel));
/* Makes later steps fail unless the sandbox is this very one. The scope's own choice stands. */
void job_pin_sandbox(struct job *job, const char *uid);
/* What is left of the tool's wait_ms. */
int64_t job_wait_ms(const struct job *job, int64_t fallback_ms);

/* Steps. A call is repeated a few times while the sandbox is unavailable, so one that is not keyed
 * must be harmless to repeat. */
void job_call(struct job *job, const struct step *step);
/* Gives as the result `memo`, or what an earlier attempt at this call kept under this topic. Takes
 * `memo`. */
void job_remember(struct job *job, const char *topic, json_t *memo, job_fn *then);
void job_sleep(struct job *job, uint64_t delay_ms, job_fn *then);
/* `work` runs on a pool thread, and may use only job->state. */
void job_offload(struct job *job, job_fn *work, job_fn *then);

/* Endings. The job is gone. job_finish_with adds a content block after the text, and takes it. */
void job_finish(struct job *job);
void job_finish_with(struct job *job, json_t *block);
void job_fail(struct job *job, const char *format, ...) PRINTF(2, 3);

/* Appends a call for the model to copy: the tool's name and its arguments, in this job's sandbox.
 * Takes `args`. */
void job_suggest(const struct job *job, struct buf *out, const char *tool, json_t *args);
