/* The server's own files in the state directory. base/state_dir.h names them. */
#pragma once

#include "base/error.h"

/* Creates the directory and locks it for this process's life. Returns its absolute path, which
 * stays valid. E_CONFLICT means that another server has it. */
const char *state_claim(const char *directory, struct error *err);
/* The caller frees it. */
char *state_path(const char *name);
/* Replaces a file atomically with one line, in mode 0600. */
int state_write(const char *name, const char *line, bool durable, struct error *err);
void state_remove(const char *name);
