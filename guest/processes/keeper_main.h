/* What runs inside a keeper, and what it tells the guest. keeper.h is the guest's side. */
#pragma once

#include "base/json.h"

#include <signal.h>

/* A pipe to the guest. Descriptors 0 to 2 are for the leader. */
#define KEEPER_REPORT_FD 3
/* For the leader too, if it is in a session. */
#define KEEPER_BASELINE_FD 4

enum report_kind {
	REPORT_FORKED,   /* from the leader itself, before it can do anything to its keeper */
	REPORT_FAILED,   /* last */
	REPORT_STARTED,  /* the program was executed */
	REPORT_EXITED,   /* before the leader is reaped, so that its status cannot get lost */
	REPORT_OUTLIVED, /* the leader has left descendants */
	REPORT_ALONE,    /* last: no descendant is left */
};

/* Short enough to cross a pipe in one piece. */
struct report {
	enum report_kind kind;
	union {
		pid_t leader;       /* FORKED, STARTED */
		struct error error; /* FAILED */
		siginfo_t status;   /* EXITED */
	};
};

__attribute__((noreturn)) void keeper_main(json_t *request, const char *save_path);
