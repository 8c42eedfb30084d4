/* Where and as whom to log in: a definition's options, with their defaults. */
#pragma once

#include "base/json.h"

#include <limits.h>

#define HOST_BYTES_MAX 253

struct target {
	const char *host;
	int port;
	char user[LOGIN_NAME_MAX];
	const char *key_file; /* NULL for the agent's keys */
	char known_hosts_file[PATH_MAX];
	bool trusts_system_hosts;       /* /etc/ssh/ssh_known_hosts counts too */
	char name[HOST_BYTES_MAX + 16]; /* as known_hosts has it: host, or [host]:port */
};

/* A backend's `check`, for the options alone. */
int target_check(const json_t *definition, struct error *err);
/* The result borrows from the definition. */
int target_read(struct target *target, const json_t *definition, struct error *err);
