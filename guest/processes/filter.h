#pragma once

#include "base/error.h"

/* Puts the guest, and so every process, under the compiled seccomp filter in that file. */
int filter_install(const char *path, struct error *err);
