/* The core's side of egress: it keeps each sandbox's policy and what was refused. The server's
 * proxy learns of policies through sessions_settings, and takes connections with
 * "acceptConnection". */
#pragma once

#include "sessions/network/rules.h"

struct sandbox;

/* Has the guest and the proxy follow the policy. Does nothing unless the link is ready. */
void egress_apply(struct sandbox *sandbox);
/* The proxy reports each of its decisions here. The sandbox may be gone by then. */
void egress_record_connection(const char *uid, const struct target *target);
void egress_record_refusal(const char *uid, const struct target *target, const char *reason);
void egress_record_secret(const char *uid, const struct target *target, const char *method,
			  const char *secret, bool is_sent);

/* An array of "HOST:PORT". */
json_t *egress_refused_since(const struct sandbox *sandbox, int64_t since_ms);
