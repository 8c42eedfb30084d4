/* The script that a session's shell runs before its command. It loads the state, prints it to
 * SCRIPT_BASELINE_FD, and sets an EXIT trap that prints it again to a file. */
#pragma once

#include "base/json.h"

#define SCRIPT_FD 3
#define SCRIPT_BASELINE_FD 4
#define SCRIPT_PATH "/proc/self/fd/3"
/* Comes before that first dump if the session's directory could not be entered. */
#define SCRIPT_DIRECTORY_GONE '!'

/* Our `trap` function shows in listings, so it is defined only where it may be called. */
bool script_wraps_trap(json_t *request);
/* Also changes `variables`, the shell's environment, so that bash runs the script. With the
 * request's "knows_baseline", the first dump is left out. */
void script_for_bash(struct buf *script, json_t *request, const char *save_path, json_t *variables);
void script_for_sh(struct buf *script, json_t *request, const char *save_path);
