#pragma once

#include "backends/images/root.h"

/* runc reads /etc/passwd and /etc/group, and gives up or hangs if it cannot. So this renames either
 * if the workload has made it something else than a file of lines. For a stopped box. */
int accounts_make_readable(const struct root *root, struct error *err);
