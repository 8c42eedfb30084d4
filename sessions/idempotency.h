/* Makes a change once for each Idempotency-Key.
 *
 * The key is recorded before the change and its result after. If the server dies in between, the
 * repeat runs again, and the operation must make that harmless: by an id that follows from the key,
 * by the sandbox's uid, or by the guest's own memory of the key. */
#pragma once

#include "sessions/operation.h"

#define IDEMPOTENCY_KEY_LIFE_MS ((int64_t)24 * 60 * 60 * 1000)

/* Runs `next`, unless the key has a result or belongs to another request. */
void idempotency_claim(struct call *call, call_step *next);
/* Records the outcome of a call that holds a claim, then delivers it. */
void idempotency_settle(struct call *call, const struct outcome *outcome);

/* Call it before the guest is sent the key. Fails if an earlier attempt may have reached a guest
 * that has since died, so that nobody knows whether the change was made. */
int idempotency_entrust_to_guest(struct call *call, struct error *err);
