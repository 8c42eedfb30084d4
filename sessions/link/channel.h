/* A call's channel on a link. The link fills it in, and wakes the call after each change. */
#pragma once

#include "base/json.h"

struct call;
struct link;

struct channel {
	struct buf inbound;
	bool data_ended; /* only in a tunnel, where the body may go on */
	/* Nothing more will come. Then there is a `result` or a `failure`. */
	bool ended;
	json_t *result;
	struct error failure;
	bool broken; /* the failure is the link's, and not the guest's answer */

	/* The rest is channel.c's. */
	struct link *link;
	struct call *call;
	uint32_t number;
	struct timer *deadline; /* for an urgent call */
	bool head_seen;
	json_t *head;
	size_t send_credit;
	size_t receive_credit;
};

struct channel *channel_open(struct link *link, struct call *call, const json_t *request,
			     struct error *err);
/* Cancels the call in the guest, unless it has ended, and frees the channel. */
void channel_close(struct channel *channel);

/* Only before it has ended. Returns how many of the bytes there was credit for. */
size_t channel_send(struct channel *channel, const uint8_t *data, size_t length);
void channel_send_eof(struct channel *channel);

/* The head, if it has come and was not yet taken. */
json_t *channel_take_head(struct channel *channel);
void channel_consume(struct channel *channel, size_t length);
