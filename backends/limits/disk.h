#pragma once

#include "base/error.h"

/* Whether this server can make a disk for a box. The rest is in limits.h. */
int disk_check(struct error *err);
