/* Random codes that work once and for a short while, for a browser's URL. They are only in memory,
 * as hashes. */
#pragma once

#include "base/map.h"
#include "sessions/operation.h"

struct codes {
	const char *member; /* of the reply that gives one out */
	int64_t life_ms;
	/* Of unused ones. A tenant can make many tokens, and must not use up the others' room. */
	size_t token_max;
	size_t tenant_max;
	size_t total_max;
	const char *refusal; /* beyond those */

	/* The rest is codes.c's. */
	struct map by_hash;
	LIST_HEAD(, code) all;
};

/* Finishes the call with a new code that stands for `content`, and takes that. */
void codes_issue(struct codes *codes, struct call *call, json_t *content);
/* Uses it up. Gives its content and who asked for it, or NULL if it is unknown or has expired. */
json_t *codes_redeem(struct codes *codes, const char *text, struct caller *maker);
