/* What runs inside a keeper, and what it tells the guest. keeper.h is the guest's side. */
#pragma once

#include "base/json.h"

#include <signal.h>
#include <sys/socket.h>

/* To the guest. Assignments come on it, one at a time, and reports go. */
#define KEEPER_SOCKET_FD 3
/* For the leader: its descriptors 0 to 2, in a session the one for its first dump, and the
 * pipe for a signaller. */
#define KEEPER_FDS 5
#define KEEPER_BASELINE 3
#define KEEPER_SIGNALLER 4

/* It carries a file with the request, and then those of the leader's descriptors that it has. The
 * request of a command in a session has a "save_path". */
struct assignment {
	bool has_fd[KEEPER_FDS];
};

union assignment_control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE((1 + KEEPER_FDS) * sizeof(int))];
};

enum report_kind {
	REPORT_FORKED,   /* from the leader itself, before it can do anything to its keeper */
	REPORT_FAILED,   /* last */
	REPORT_STARTED,  /* the program was executed */
	REPORT_EXITED,   /* before the leader is reaped, so that its status cannot get lost */
	REPORT_OUTLIVED, /* the leader has left descendants */
	REPORT_ALONE,    /* last: it has no child left */
};

struct report {
	enum report_kind kind;
	bool loses_orphans; /* the keeper is no subreaper, so the leader is marked */
	union {
		pid_t leader;       /* FORKED, STARTED */
		struct error error; /* FAILED */
		siginfo_t status;   /* EXITED */
	};
};

/* Holds each later leader and its descendants to `count` processes and threads of their uid, but
 * not the guest or its keepers. 0 is no limit. */
void keepers_limit_pids(uint64_t count);
__attribute__((noreturn)) void keeper_main(void);
