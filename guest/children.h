/* The guest's children: the helpers that it forks, and the orphans that it inherits. */
#pragma once

#include "base/error.h"

#include <signal.h>

#define CHILD_FDS_MAX 5

struct child {
	pid_t pid; /* 0 unless it is being watched */
	void (*ended)(struct child *child, const siginfo_t *status); /* may be NULL */
	bool is_helper;
	bool changes_files; /* a helper that is frozen with the workload */
};

/* Makes the guest a subreaper, and reaps every child from then on. */
int children_init(struct error *err);

/* Forks a helper, and returns as fork does. The helper's descriptor i is fds[i], or /dev/null for
 * -1, and it has no others. If the workload stops a helper, it is continued. */
pid_t child_fork(struct child *child, const int *fds, int fd_count);
/* Watches a process that is our child, or will be if its parent dies. */
void child_watch(struct child *child, pid_t pid);
/* Has `to` watch the helper that `from` did. */
void child_move_helper(struct child *from, struct child *to);
/* These two end the watch, if there is one: `ended` will not run. */
void child_forget(struct child *child);
void child_dismiss(struct child *child, int signal);

/* Whether it is a helper that changes nothing of the sandbox's by itself. */
bool child_is_bystander(pid_t pid);
/* While allowed, a helper that changes files is not continued when it stops. */
void children_allow_pauses(bool allowed);
