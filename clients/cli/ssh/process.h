/* A run of the user's ssh, with `sandbar relay` at its far end. */
#pragma once

#include "clients/cli/ssh/address.h"

#include <sys/types.h>

/* The status of a run that found no sandbar on the box. */
#define SSH_EXIT_NO_SANDBAR 86

struct ssh_request {
	const struct ssh_address *address;
	const char *relay_options;
	/* Otherwise it cannot reach the terminal, and fails where it would have asked. */
	bool prompts;
	/* Leaves aside a ControlMaster connection of the user's. */
	bool avoids_master;
};

struct ssh_process {
	pid_t pid;
	int stream; /* non-blocking: its standard input and output */
	int errors; /* non-blocking */
	int lifeline;
};

/* It ends when this program does, however that happens. Ctrl-C does not reach it. */
int ssh_process_start(struct ssh_process *process, const struct ssh_request *request,
		      struct error *err);
/* Ends it if it still runs, and returns its exit status. */
int ssh_process_end(struct ssh_process *process);
