/* Names and links that are not taken from a sandbox. Each gives the reason, or NULL if there is
 * none. They look at the text alone. */
#pragma once

#include <stdbool.h>

const char *path_objection(const char *path);
/* For a symbolic link at `path`. */
const char *link_objection(const char *path, const char *target);
/* Whether a harness on the user's machine takes permissions or commands from there. */
bool path_steers_harness(const char *path);
