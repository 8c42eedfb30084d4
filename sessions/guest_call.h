/* Passing a call on to the guest. */
#pragma once

#include "sessions/operation.h"

enum guest_call_flag {
	/* The guest remembers the result under the call's Idempotency-Key, if it has one. */
	GUEST_KEYED = 1 << 0,
};

/* The call's arguments as the guest wants them. */
json_t *guest_arguments(const struct call *call);
/* The sandbox's link must be ready. Takes `args`. The call's body goes to the guest, and the
 * guest's head, data and result finish the call. */
void guest_call(struct call *call, const char *method, json_t *args, unsigned flags);
