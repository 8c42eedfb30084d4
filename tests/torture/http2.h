/* A client's HTTP/2 connection, kept from one request to the next. libcurl 7.88 cannot keep one
 * that it opened by prior knowledge, and sometimes hangs on a reply that came in pieces. */
#pragma once

#include "tests/torture/client.h"

enum transfer_end {
	TRANSFER_WHOLE,
	TRANSFER_BROKEN,
	TRANSFER_TIMED_OUT
};

/* One attempt at a request, in either protocol. */
struct transfer {
	struct client *client;
	const struct request *request;
	struct buf headers; /* lines of "name: value", each ended by a NUL */
	struct buf body;
	long timeout_ms;
};

/* Adds to the answer's body. False leaves. */
bool transfer_receive(const struct transfer *transfer, const void *data, size_t length);

enum transfer_end http2_perform(struct transfer *transfer);
void http2_disconnect(struct client *client);
