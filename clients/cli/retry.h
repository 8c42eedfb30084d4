/* When to try again after a connection failed, and when to give up. */
#pragma once

#include "base/net/loop.h"
#include "clients/cli/endpoint.h"

/* A run of failures. A zeroed one has none. */
struct retry {
	int64_t since_ms;
	int64_t latest_ms;
	uint64_t delay_ms;
	unsigned failures;
};

/* Starts `timer` for the next try and returns true, or returns false and leaves the final error in
 * `err`. */
bool retry_later(struct retry *retry, struct endpoint *endpoint, struct timer *timer,
		 struct error *err);
