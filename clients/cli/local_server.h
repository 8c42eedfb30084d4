/* The server of a state directory on this machine. These functions block. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#include <sys/types.h>

#define LOCAL_SERVER_TIMEOUT_MS 30000

int local_server_create_state(const char *state_directory, struct error *err);
/* Connects to its socket, first starting it in the background if none runs. If the one that we
 * had was just stopped, its owner first gets a few seconds to start it again. */
int local_server_connect(const char *state_directory, struct error *err);
/* Whether a server, perhaps one that is still starting, has the directory. If so, *pid is its pid,
 * or 0 while it has not written it. */
bool local_server_runs(const char *state_directory, pid_t *pid);
/* Appends the URL of its port. */
int local_server_url(const char *state_directory, struct buf *url, struct error *err);
/* Waits until the server with that pid has let go of the directory. */
int local_server_await_exit(const char *state_directory, pid_t pid, struct error *err);
