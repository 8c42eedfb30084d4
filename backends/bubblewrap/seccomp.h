/* The system calls that a sandbox may not make. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum filter_trait {
	FILTER_WRITES_TO_HOST = 1 << 0,    /* so it may not set setuid and setgid bits */
	FILTER_INSTALLS_PACKAGES = 1 << 1, /* so a chmod that tries is skipped, and does not fail */
	FILTER_ONE_OWNER = 1 << 2,         /* so chown is skipped */
	FILTER_VARIANTS = 1 << 3,
};

/* The compiled filter, built on first use and never freed. Safe from any thread. */
const struct buf *sandbox_filter(unsigned traits, struct error *err);
