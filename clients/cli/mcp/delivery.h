/* Taking one message to the server and its answer to the client. It is sent again, under the same
 * Idempotency-Key, until it is answered or the server has stayed away too long. */
#pragma once

#include "base/id.h"
#include "base/json.h"
#include "clients/cli/endpoint.h"
#include "clients/cli/mcp/preparation.h"

struct destination {
	struct endpoint *endpoint;
	const char *sandbox; /* NULL: any */
	/* Optional. Tool calls wait for it, and the server then creates no sandbox by itself. */
	struct preparation *preparation;
	const char *instructions; /* optional: added to the server's */
	const char *shell_session;
	char client[ID_SIZE];   /* tells our request ids from those of other clients */
	char revision[ID_SIZE]; /* what `initialize` settled on, or empty */
};

struct delivery;

/* `body` is the message as the client wrote it; both must outlive the delivery. Unless it is freed
 * first, it calls `done` once, from the loop, when the client has had all it will get. Returns NULL
 * after refusing the message itself. `progress` is the last that was reported for it. */
struct delivery *delivery_start(struct destination *destination, const json_t *message,
				const struct buf *body, int64_t progress,
				void (*done)(void *context), void *context);
/* Ends the server's wait, never a process. Safe with NULL, and from `done`. */
void delivery_free(struct delivery *delivery);
