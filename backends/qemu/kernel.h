/* A virtual machine's kernel, from a Debian package or from an installed vmlinuz. */
#pragma once

#include "backends/backend.h"

/* Gives the box its kernel and modules from `path`, unless it has them. */
int kernel_provide(const struct box *box, const char *path, struct error *err);
