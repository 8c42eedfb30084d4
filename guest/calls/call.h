/* Calls from the server: their channels, credit and keys. methods.c says what each one does. */
#pragma once

#include "guest/connection.h"

struct call;

/* For a method that does not end its call at once. */
struct call_handler {
	/* Optional: there may be more of the body, its end, or room to send. */
	void (*progress)(struct call *call);
	/* The call is over, whether it ended or was abandoned. */
	void (*release)(struct call *call);
};

struct call {
	/* For methods to read. */
	const json_t *args;
	const char *key; /* or NULL */
	struct buf body; /* what has arrived and has not been consumed */
	bool body_ended;
	void *state;

	json_t *request;
	uint32_t channel; /* 0 once abandoned, while a keyed call is being finished */
	const struct call_handler *handler;
	size_t consumed; /* since the last CREDIT that we sent */
	uint64_t send_credit;
	struct sender sender;
	struct call *original; /* the call with the same key that this one waits for */
	TAILQ_HEAD(, call) repeats;
	TAILQ_ENTRY(call) repeat_entry;
	TAILQ_ENTRY(call) entry;
};

/* From the link. These fail only for a frame that breaks its rules. */
int call_open(uint32_t channel, json_t *request, struct error *err);
/* DATA, EOF, CREDIT or CANCEL. */
int call_receive(const struct link_frame *frame, struct error *err);
/* The connection has ended. */
void calls_abandon(void);

/* Sets the handler, and runs its `progress`, which may end the call. */
void call_continue(struct call *call, const struct call_handler *handler, void *state);
/* Drops bytes from the front of the body, which lets the server send more. */
void call_consume(struct call *call, size_t length);
/* `head` is the text of a JSON object. */
void call_send_head(struct call *call, const void *head, size_t length);
/* Returns how much was sent. If that is not all, `progress` runs when more can be. */
size_t call_send_data(struct call *call, const void *data, size_t length);
/* For a tunnel: no more data will be sent, though the body may go on. */
void call_send_eof(struct call *call);

/* Each ends the call and frees it. call_succeed takes `result`. */
void call_succeed(struct call *call, json_t *result);
void call_fail(struct call *call, const struct error *err);
