/* Getting from nothing to a relay that has greeted, or to an error that says what to do. */
#pragma once

#include "base/json.h"
#include "clients/cli/ssh/process.h"

/* Blocks. Returns the greeting, and leaves `process` running. `request->prompts` permits a question
 * at the terminal, if there is a person at one and no way in without. A failure that may pass is
 * E_UNAVAILABLE or E_TIMEOUT. */
json_t *ssh_login(struct ssh_process *process, const struct ssh_request *request,
		  struct error *err);
