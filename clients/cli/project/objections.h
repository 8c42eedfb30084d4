/* Names and links that are not taken from a sandbox. Each gives the reason, or NULL if there is
 * none. They look at the text alone. */
#pragma once

const char *path_objection(const char *path);
/* For a symbolic link at `path`. */
const char *link_objection(const char *path, const char *target);
