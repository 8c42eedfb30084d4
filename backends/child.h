/* Host processes that a backend starts, held by pidfd. */
#pragma once

#include "base/spawn.h"

/* A zeroed child is none. */
struct child {
	pid_t pid;
	int pidfd; /* readable once it has exited */
};

/* Blocks as spawn does. */
int child_start(struct child *child, const struct spawn *request, struct error *err);
/* Whether it has exited, with status 0. */
bool child_succeeded(const struct child *child);
/* Leaves it running, and has it reaped when it exits. */
void child_release(struct child *child);

/* Any process, by pidfd. Older C libraries do not wrap these. */
int process_open(pid_t pid);
int process_signal(int pidfd, int signal_number);
bool process_has_exited(int pidfd);

/* For a spawn's `prepare`. The child is killed when the thread that started it ends. */
const char *die_with_server(void *unused);
/* For there too: takes `id` as user and only group. The C library's ways are not safe there. */
const char *drop_root(uid_t id);
