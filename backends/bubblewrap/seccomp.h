/* The system calls that a sandbox may not make. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* The compiled filter, built on first use and never freed. Safe from any thread. */
const struct buf *sandbox_filter(struct error *err);
