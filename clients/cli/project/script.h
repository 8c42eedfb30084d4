/* Runs the commands of sandbox.bash in the project's sandbox. */
#pragma once

#include "clients/cli/project/record.h"

#define SCRIPT_HOME "/var/tmp/.sandbar"

/* Exit statuses, as in the script. */
#define SCRIPT_LACKS_OBJECTS 93
#define SCRIPT_CONFLICT 94
#define SCRIPT_HISTORY_FAILED 95

struct script {
	const char *command;
	const char *arguments[3];
	/* The tree that it brings the sandbox to, if any. It becomes the base once the script has
	 * put it in place, even if we are killed meanwhile. */
	const char *incoming;
	const char *outbox; /* optional: a directory of ours, which becomes its inbox */
	const char *label;  /* optional: for showing the upload's progress */

	/* The outcome. What it printed is the sandbox's word. */
	char id[ID_SIZE];
	struct buf output;
	struct buf errors;
};

void script_free(struct script *script);
#define auto_script __attribute__((cleanup(script_free)))

/* Returns 0, SCRIPT_CONFLICT, SCRIPT_HISTORY_FAILED or -1. The trees that the sandbox needs go with
 * it, and again if it has lost them. */
int script_run(struct project *project, struct script *script, struct error *err);
/* Downloads the file that it made. The caller frees the path. */
char *script_fetch_result(const struct project *project, const struct script *script,
			  struct error *err);
/* Waits for the scripts of commands that were killed, and takes note of what they achieved, and of
 * a rollback. */
int script_settle(struct project *project, struct error *err);
