/* Redacts the frames that a WebSocket server sends, however its messages are cut. */
#pragma once

#include "server/egress/intercept/redactor.h"

/* A zeroed one is ready. */
struct frames {
	uint64_t left;  /* of the payload of the data frame that is being read */
	bool is_final;  /* of that frame */
	uint8_t opcode; /* for the next fragment that is written */
};

/* Consumes what it can. Returns -1 for a frame that a server may not send. */
int frames_pass(struct frames *frames, struct redactor *redactor, struct buf *input,
		struct buf *out);
