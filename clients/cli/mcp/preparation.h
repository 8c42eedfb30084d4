/* Gets the sandbox ready in a child process, `sandbar create --ensure`, so that the relay answers
 * meanwhile. Its end calls wait_wake. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

enum readiness {
	UNPREPARED,
	PREPARING,
	PREPARED,
	PREPARATION_FAILED,
};

/* Set `argv` in a zeroed one, which must last as long as the program. */
struct preparation {
	struct buf argv; /* the words after "--ensure", as pointers */
	enum readiness readiness;
	struct error err;
	pid_t pid;
	int complaints;
};

void preparation_start(struct preparation *preparation);
/* The next one to start finishes a copy that this cuts short. */
void preparation_stop(struct preparation *preparation);
