/* One E2B request on its way through a chain of calls. Each step ends by making a call, by waiting
 * for the peer, or by finishing the errand, which frees it. */
#pragma once

#include "server/http/request.h"
#include "sessions/access/access.h"

/* It decides how messages and errors are written. */
enum dialect {
	DIALECT_CONTROL, /* the control plane */
	DIALECT_PLAIN,   /* the routes into a sandbox that are not RPCs */
	DIALECT_UNARY,   /* Connect RPC */
	DIALECT_STREAM,  /* Connect RPC, in frames */
};

struct errand;

/* `value` is borrowed: a call's result, or a message from the peer. */
typedef void errand_step(struct errand *errand, json_t *value);

/* What an errand that streams wants to hear of. Each is optional. */
struct errand_events {
	void (*head)(struct errand *errand, const json_t *head);
	bool (*piece)(struct errand *errand, const struct piece *piece);
	/* There is more in `input`, it has ended, or the call has room again. */
	void (*input)(struct errand *errand);
};

struct errand {
	struct http_request *request;
	enum dialect dialect;
	struct caller caller;
	json_t *query;
	json_t *message;
	/* If there is one, each call is about it, and pinned to its uid. */
	json_t *sandbox;
	/* The one that the request selects. */
	json_t *process;
	/* What the pages so far gave. */
	json_t *items;
	const char *idempotency_key;

	struct errand_events events;
	/* The body pauses after each piece, until errand_want_input. */
	struct buf input;
	bool input_ended;
	struct call *call;
	/* The route's own. */
	void *state;
	void (*free_state)(void *state);

	/* The rest is errand.c's and frames.c's. */
	errand_step *next;
	unsigned tolerated;
	size_t charged;
	struct access_watch watch;
	bool replying;
	struct timer *deadline;
	struct timer *keepalive;
	const char *keepalive_message;
};

struct errand *errand_new(struct http_request *request, enum dialect dialect);
/* Unless it is finished at once. The body is paused. */
void errand_watch(struct errand *errand);
/* Reads `message`. An empty body gives an empty one. */
void errand_read_json(struct errand *errand, errand_step *next);
void errand_want_input(struct errand *errand);
/* Stops listening for input, so that the peer's leaving is noticed. */
void errand_ignore_input(struct errand *errand);
/* Counts `input` against what all requests together may hold. */
int errand_charge_input(struct errand *errand, struct error *err);
/* For an errand that may wait long with no call. */
int errand_end_with_token(struct errand *errand, struct error *err);

/* These take `args`, which may be NULL. An error finishes the errand, unless it is one of
 * `tolerated`: then `next` gets NULL. */
void errand_call(struct errand *errand, const char *operation, json_t *args, errand_step *next);
void errand_try(struct errand *errand, const char *operation, json_t *args, unsigned tolerated,
		errand_step *next);
#define TOLERATE(code) (1U << (code))

/* These finish the errand. A NULL `body` is none; otherwise it is taken. */
void errand_reply(struct errand *errand, int status, json_t *body);
void errand_fail(struct errand *errand, const struct error *err);
void errand_refuse(struct errand *errand, enum error_code code, const char *format, ...)
	PRINTF(3, 4);
/* For a Connect code that none of ours stands for. */
void errand_fail_as(struct errand *errand, int status, const char *code, const char *message);
/* In the words by which the SDKs know a sandbox that has ended. */
void errand_lack_sandbox(struct errand *errand);
/* A step: the empty message that most RPCs answer with. */
void errand_succeed(struct errand *errand, json_t *unused);
/* For one whose request is finished already. */
void errand_free(struct errand *errand);
