/* The system calls that a sandbox may not make. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* The compiled filter, built on first use and never freed. Safe from any thread. One for a sandbox
 * that `writes_to_host` also refuses setuid and setgid bits. */
const struct buf *sandbox_filter(bool writes_to_host, struct error *err);
