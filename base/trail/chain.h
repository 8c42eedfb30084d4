/* The audit trail's hash chain, as docs/audit.md defines it. It needs OpenSSL, so the server and
 * the CLI each link it themselves. */
#pragma once

#include "base/error.h"
#include "base/id.h"
#include "base/map.h"

#define CHAIN_HASH_SIZE 65
/* Fixed, or a payload could be moved into its salt with no change to the digest. */
#define CHAIN_SALT_DIGITS 32
/* What a trail's first event has as `prev`. */
#define CHAIN_ORIGIN "0000000000000000000000000000000000000000000000000000000000000000"

/* These two account for what is missing from a trail. */
#define EVENT_TYPE_PURGED "sandbox.purged"
#define EVENT_TYPE_TRIMMED "audit.trimmed"

/* A text that does not apply is empty. */
struct chain_event {
	int64_t seq;
	const char *time;
	const char *tenant;
	const char *type;
	const char *sandbox;
	const char *sandbox_uid;
	const char *role;
	const char *token;
	const char *digest;
	const char *prev;
	const char *hash;
	const char *salt;
	const char *payload; /* JSON text; NULL once it is erased */
	size_t payload_length;
};

/* The SHA-256 of a text and then some bytes, in hex. */
void chain_sha256(char hash[CHAIN_HASH_SIZE], const char *prefix, const void *data, size_t length);
void chain_hash(char hash[CHAIN_HASH_SIZE], const struct chain_event *event);

/* A check of one trail, from its oldest event to its newest. A zeroed one is ready. */
struct chain_check {
	const char *wanted_head; /* optional: a hash that the trail must have */
	int64_t first_seq;
	int64_t last_seq;
	char last_hash[CHAIN_HASH_SIZE];
	int64_t erased;
	int64_t fault_seq; /* after a failure, the event at fault; else 0 */

	/* The rest is chain.c's. */
	bool saw_head;
	bool start_is_explained;
	char first_prev[CHAIN_HASH_SIZE];
	struct map unexplained; /* by sandbox uid, the first payload that is missing */
};

int chain_check_event(struct chain_check *check, const struct chain_event *event,
		      struct error *err);
int chain_check_end(struct chain_check *check, struct error *err);
/* Leaves it zeroed, but for `wanted_head`. */
void chain_check_reset(struct chain_check *check);
