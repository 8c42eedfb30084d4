/* Reaching what a sandbox asks for: resolving it, checking each address, and connecting to one that
 * passed, directly or through the upstream proxy. */
#pragma once

#include "sessions/network/rules.h"

struct dial {
	struct target target;
	json_t *policy;
	/* A plain HTTP request is to follow, which an upstream proxy takes without a tunnel. */
	bool for_request;

	/* The outcome. E_FORBIDDEN means that the policy refused. */
	int fd;
	struct error failure;
	struct in6_addr address;
	bool needs_naming;      /* the address is one that a rule must name */
	bool upstream_forwards; /* `fd` leads to the upstream proxy, and is no tunnel */
};

/* No sandbox may reach the server's own port. */
void dial_set_own_port(int port);
/* Blocks. The policy must cover the target's name. */
void dial_run(struct dial *dial);
/* Whether a connection that was made could still be made under `policy`. */
bool dial_is_allowed(const struct dial *dial, const json_t *policy);
