/* Where a local server keeps its things. The server and the CLI both go by this. */
#pragma once

#include "base/error.h"

#define STATE_SOCKET "socket"
#define STATE_TOKEN "token"
/* Locked with flock while a server runs, and holds its pid. */
#define STATE_LOCK "lock"
/* The URL of the running server's port. It is written once both listeners accept. */
#define STATE_URL "url"
/* One line: the last server's flags that keep more than the defaults do, with spaces between. */
#define STATE_FLAGS "flags"
/* Where a server that was started in the background logs. */
#define STATE_LOG "server.log"

/* $SANDBAR_STATE, $XDG_STATE_HOME/sandbar or ~/.local/state/sandbar. The caller frees it. */
char *state_dir_default(struct error *err);
