/* The program that `options.runtime` names, and how to call it. */
#pragma once

#include "backends/backend.h"

#include <limits.h>

/* Known by the file's name. Any other program is called as runc is. */
enum runtime_kind {
	RUNTIME_RUNC,
	RUNTIME_CRUN,
	RUNTIME_GVISOR,
};

struct runtime {
	enum runtime_kind kind;
	char path[PATH_MAX];
};

int runtime_check(const json_t *definition, struct error *err);
enum runtime_kind runtime_kind_of(const json_t *definition);
int runtime_find(const json_t *definition, struct runtime *runtime, struct error *err);
/* A backend's `probe`: whether any of the three is installed, and runs. */
box_action runtime_probe;
