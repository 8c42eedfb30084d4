/* What each limit writes to a cgroup, in either version. */
#pragma once

#include "backends/limits/limits.h"

struct controller {
	enum limit_kind kind;
	const char *name;
	const char *limit; /* the member of `limits` */
	int (*set)(const char *cgroup, bool unified, double amount, struct error *err);
};

/* Ends with a NULL name. */
extern const struct controller controllers[];
