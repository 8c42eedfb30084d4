/* A listening socket that does not spin while there is no descriptor for its next connection. */
#pragma once

#include "guest/loop.h"

struct acceptor {
	struct watch watch;
	struct timer rest;
};

/* Like accept4, for an acceptor's watch. After a failure, the watch pauses for a moment. */
int acceptor_take(struct watch *watch, int flags);
