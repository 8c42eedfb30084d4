/* Which repository a directory is in, and which sandbox is that repository's own. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/id.h"

#define DEFAULT_SANDBOX "default"

/* The id of the current directory's sandbox: its repository's own, or else "default". The server
 * is not asked, so the sandbox may not exist. */
int project_sandbox_id(char id[ID_SIZE], struct error *err);

/* Sets `*top`, to be freed, to the top of the work tree that holds `directory`, or to NULL. A
 * repository of the whole home directory counts as none. */
int repository_find(const char *directory, char **top, struct error *err);
/* The path of a file of ours in the work tree's git directory, to be freed. */
char *repository_file(const char *top, const char *name, struct error *err);
/* What a repository is known by after it has moved. Nothing, if the directory has no token. */
void repository_read_token(const char *directory, struct buf *token);
/* Whether the real path is the home directory, or above it. */
bool directory_holds_home(const char *path);
/* Where this machine keeps what it knows of projects. The caller frees it. */
char *projects_path(struct error *err);
/* Likewise, but it is made if it is missing, and the path is the real one. */
char *projects_directory(struct error *err);
/* The directory above that one, which also has a local server's token. */
char *state_real_path(struct error *err);
