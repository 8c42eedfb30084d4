/* The secrets that a sandbox was given, by their names in its egress policy. */
#pragma once

#include "sessions/network/rules.h"
#include "sessions/secrets/secrets.h"

/* The schema allows no more. */
#define GRANTS_MAX 32

struct sandbox;

struct grants {
	const struct secret *secrets[GRANTS_MAX];
	size_t count;
};

/* Those for this target, as they are now, in the policy's order. None if the sandbox is gone. */
struct grants grants_find(const char *sandbox_uid, const struct target *target);
/* Fails if `policy` names a secret that does not exist, unless `earlier` (optional) did too. */
int grants_check(const char *tenant, const json_t *policy, const json_t *earlier,
		 struct error *err);
/* For the guest: the authority to trust, and `env`, the placeholders. NULL if it has no secret. */
json_t *grants_describe(const struct sandbox *sandbox);
/* Brings a change of one secret to the sandboxes that name it. */
void grants_follow(const char *tenant, const char *name);
