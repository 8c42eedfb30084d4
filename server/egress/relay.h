/* The bytes of a connection that was allowed and made, both ways. Private to connection.c, which
 * has the steps before that, and relay.c. */
#pragma once

#include "base/net/stream.h"
#include "server/egress/dial.h"
#include "server/egress/gateway.h"
#include "server/egress/intercept/interception.h"
#include "server/egress/proxy_request.h"
#include "sessions/call.h"

enum phase {
	AWAITED,
	READING_REQUEST,
	DIALLING,
	RELAYING,
	REFUSED,
};

struct egress {
	struct gateway *gateway;
	LIST_ENTRY(egress) entry;
	enum phase phase;
	struct call *call; /* the sandbox's side; NULL once it has ended */
	bool inside_ended;
	bool is_forward; /* it came to a forwarded port, and speaks no HTTP */
	struct buf inbound;
	struct proxy_request request;
	struct dial dial;
	struct stream *outside; /* it leads to the interception, if there is one */
	struct interception *interception;
	bool has_spoken; /* either side */
	bool is_tls;
	bool outside_shut;
	struct timer *deadline;
};

/* connection.c. Frees it, unless it is being dialled. */
void egress_close(struct egress *egress);

/* relay.c. These two may close it. The second returns whether there is room for more. */
void relay_begin(struct egress *egress);
bool relay_from_inside(struct egress *egress, const uint8_t *data, size_t length);
/* Whether the gateway's policy and secrets still allow it. */
bool relay_may_go_on(const struct egress *egress);
/* Also for one that has not begun. */
void relay_free(struct egress *egress);
