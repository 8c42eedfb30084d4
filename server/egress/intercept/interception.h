/* Stands in a connection to a secret's host: it answers the sandbox's TLS as that host, makes its
 * own to the real one, and passes requests and replies between them, one at a time. */
#pragma once

#include "server/egress/gateway.h"
#include "sessions/network/rules.h"

struct interception;

/* `ca_files` are trusted beside the system's roots. */
int interception_configure(const char *const *ca_files, size_t count, struct error *err);

/* Whether the sandbox has a secret for the target, which this may give the name that the secret has
 * for it. */
bool interception_is_wanted(const struct gateway *gateway, struct target *target);
/* Takes both sockets: `inside` leads to the sandbox, and `outside` to the target. The gateway must
 * outlast it. */
struct interception *interception_start(const struct gateway *gateway, const struct target *target,
					int inside, int outside);
/* False if a request is under way with a secret that it would no longer get. */
bool interception_is_allowed(const struct interception *interception);
/* Safe with NULL. */
void interception_free(struct interception *interception);
