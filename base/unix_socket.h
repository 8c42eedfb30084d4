/* Unix stream sockets at paths of any length. Descriptors are non-blocking and close-on-exec. */
#pragma once

#include "base/error.h"

/* Replaces whatever is at `path`. */
int unix_listen(const char *path, struct error *err);
/* E_NOT_FOUND means that nothing listens there. */
int unix_connect(const char *path, struct error *err);
