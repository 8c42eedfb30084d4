/* Sorts the messages of an exec in a pod by their channel. */
#pragma once

#include "base/net/websocket_frame.h"

/* A message's first byte. */
enum {
	CHANNEL_NONE = -1, /* it has not come yet */
	CHANNEL_INPUT,
	CHANNEL_OUTPUT,
	CHANNEL_BEATS,
	CHANNEL_STATUS,
};

/* A zeroed one is ready. */
struct channels {
	int current;          /* of the message that is arriving */
	struct buf output;    /* the owner consumes it */
	struct buf complaint; /* what the relay or the runtime said in words */
	bool reached;         /* the relay has sent a beat */
	bool heard;           /* of the relay, since the owner cleared this */
};

/* For a frame of data. */
void channels_take(struct channels *channels, const struct websocket_frame *frame);
void channels_free(struct channels *channels);
