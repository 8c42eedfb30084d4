/* Bubblewrap's command line, which decides all that a sandbox sees. */
#pragma once

#include "backends/backend.h"
#include "backends/bubblewrap/identity.h"

/* Files of the host that the sandbox gets a copy of, which is quicker than a mount. */
#define COPIES 5
extern const char *const copied_configuration[COPIES];

/* The descriptors that bubblewrap starts with. It passes on only the first six. */
enum launch_fd {
	FD_STDIN,
	FD_STDOUT,
	FD_LOG,
	FD_LISTENER,
	FD_SPOOL,
	FD_OOM_COUNTER,
	FD_SECCOMP,
	FD_INFO, /* it writes the guest's host pid here */
	FD_PASSWD,
	FD_GROUP,
	FD_HOSTS,
	FD_COPIES,                        /* and on: one for each of copied_configuration */
	FD_HOSTNAME = FD_COPIES + COPIES, /* read last, when all else is mounted */
	FD_SHARES,                        /* and on: one for each share */
};

/* The sandbox's user. */
#define USER_NAME "user"
#define USER_ID "1000"
#define USER_SHELL "/bin/bash"
#define USER_HOME "/home/user"

#define GUEST_INSIDE "/run/sandbar-guest"
/* The guest writes it, with the ProxyCommand that reaches allowed hosts. */
#define GUEST_SSH_CONFIG "/dev/shm/.sandbar/ssh_config"
#define SYSTEM_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

extern const struct interior bubblewrap_interior;

/* The directories in a box's that the sandbox sees. Ends with a NULL name. */
extern const struct storage {
	const char *name;
	const char *inside;
} box_storage[], image_storage[];

struct arguments {
	char **items; /* ends with NULL */
	size_t count;
};

/* `fds` are what it will start with. A trial runs a guest that exits at once. */
struct arguments arguments_build(const struct box *box, const struct identity *identity,
				 const int *fds, bool trial);
void arguments_free(struct arguments *arguments);
