/* A server of the benchmark's own, and one kept-alive connection to it. Any failure is fatal. */
#pragma once

#include "base/json.h"

#include <sys/types.h>

#define BOX "/v1/sandboxes/box"

extern struct rig {
	char *directory;  /* for scratch files; it is removed at the end */
	const char *sync; /* the servers' --sync */
	pid_t server;
	int port;
	char *token;
	char *workspace; /* on the host, of the sandbox "box" */
} rig;

/* Starts a server with default flags and a new state directory, and creates "box". */
void rig_start(void);
/* Starts a second server with this flag, the same token and a "box" of its own. Calls go to
 * rig.port, which becomes that server's. */
void rig_start_another(const char *flag);
/* Between those two. */
void rig_switch(void);
/* Until rig_restart. */
void rig_kill(void);
/* Kills the server, and starts one with this flag. */
void rig_restart_with(const char *flag);
/* Kills the server and starts another. Returns the seconds from then until it has listed. */
double rig_restart(void);
void rig_stop(void);

/* `body` is JSON text, or NULL. The reply is valid until the next call. */
json_t *rig_call(const char *method, const char *path, const char *body);
/* Starts a process with a request that waits, and insists that it succeeded. */
json_t *rig_run(const char *processes_path, const char *request);
/* Runs a program on the host to its end, and insists that it succeeded. */
void rig_run_locally(const char *const *argv);
void rig_run_locally_in(const char *const *env, const char *const *argv);

void die(const char *format, ...) PRINTF(1, 2) __attribute__((noreturn));
