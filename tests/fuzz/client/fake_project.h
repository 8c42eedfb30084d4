/* What surrounds a project in the CLI. No program is run: a target answers for git. */
#pragma once

#include "clients/cli/project/git.h"

#define STATE_DIRECTORY "/state"
#define PROJECTS_DIRECTORY STATE_DIRECTORY "/projects"

/* Gets the arguments with a space after each. */
extern void (*fake_git)(const struct git *git, const char *command);
