/* OpenSSH's known_hosts. libssh2's own reader knows neither patterns nor @revoked, and cannot tell
 * which types of key a hashed name has. */
#pragma once

#include "backends/ssh/target.h"

/* What is known of one host. Each is an object from a key in base64 to its type. */
struct known_host {
	json_t *keys;
	json_t *revoked;
	bool has_authority; /* for certificates, which libssh2 cannot check */
};

/* It must be freed even if this fails. */
int known_host_read(struct known_host *known, const struct target *target, struct error *err);
/* The host key algorithms to ask for, those that can match first. */
void known_host_prefer(const struct known_host *known, struct buf *algorithms);
/* `key` is as on the wire. */
int known_host_check(const struct known_host *known, const struct target *target, const void *key,
		     size_t length, struct error *err);
void known_host_free(struct known_host *known);
