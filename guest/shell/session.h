/* A command in a shell session, as the guest's loop sees it. Its shell prints its state twice: once
 * that is loaded, and at the exit. The difference is what the command changed. */
#pragma once

#include "base/json.h"

struct shell_session {
	int baseline_fd;  /* for the first dump; -1 if the process is in no session */
	char *save_path;  /* for the second */
	char *cwd;        /* the state's, or NULL */
	bool has_own_cwd; /* so it leaves the session where it is */
	json_t *inputs;   /* of the first dump, or NULL */
	json_t *known;    /* what that dump would be, or NULL */
};

void shell_session_init(struct shell_session *session);
/* Does nothing unless the request has a state. */
int shell_session_open(struct shell_session *session, json_t *request, struct error *err);
/* Once the shell has ended: {changes, warning?}, or NULL if there is nothing to tell. Closes it. */
json_t *shell_session_finish(struct shell_session *session, bool exited_by_itself);
