/* Takes the connections that a sandbox's programs make to its proxy and forwarded ports. */
#pragma once

#include "base/id.h"
#include "base/json.h"
#include "base/net/loop.h"

#include <sys/queue.h>

/* One for each sandbox with a link. It lasts as long as it has connections, awaited ones too. */
struct gateway {
	char sandbox[ID_SIZE];
	char uid[ID_SIZE];
	json_t *policy;
	LIST_HEAD(, egress) connections;
	size_t count;
	size_t awaited;
	bool link_broken;
	struct timer *retry;
};

/* For sessions_settings. */
void gateway_set_policy(const char *sandbox, const char *uid, json_t *policy);

/* For its connections, after `count` or `awaited` fell. May free the gateway. */
void gateway_refill(struct gateway *gateway);
