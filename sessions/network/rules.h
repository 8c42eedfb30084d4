/* What a sandbox may reach. A policy is the API's {allow, forward, secrets}; NULL allows nothing.
 * These are pure functions, for any thread. */
#pragma once

#include "base/json.h"

#include <netinet/in.h>

#define HOST_SIZE 256
#define TARGET_TEXT_SIZE (HOST_SIZE + 8)

struct target {
	char host[HOST_SIZE]; /* in lower case, with no brackets or final dot */
	int port;
};

/* "HOST", "HOST:PORT" or "[V6]:PORT". A `default_port` of -1 demands a port. */
int target_parse(const char *text, int default_port, struct target *target, struct error *err);
const char *target_format(const struct target *target, char text[TARGET_TEXT_SIZE]);

/* With every member, as the API shows it. */
json_t *policy_complete(const json_t *policy);
/* Checks what the schema cannot. */
int policy_check(const json_t *policy, struct error *err);

enum verdict {
	VERDICT_REFUSED,
	VERDICT_IF_PUBLIC, /* only "*" covers it */
	VERDICT_NAMED,
};

enum verdict policy_judge(const json_t *policy, const struct target *target);
/* Whether a rule names this very address, as one that is not public needs. */
bool policy_names_address(const json_t *policy, const struct in6_addr *address, int port);
/* Whether it allows all that a rule would. "*" covers no address, since naming one can open it. */
bool policy_covers(const json_t *policy, const char *rule);

/* The ports that the guest listens on besides the proxy's, and where each leads. */
json_t *policy_ports(const json_t *policy);
bool policy_find_forward(const json_t *policy, int port, struct target *target);
