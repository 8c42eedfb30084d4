/* Checking a definition's `options`, whose members each backend chooses. */
#pragma once

#include "base/json.h"

struct backend_option {
	const char *name;
	json_type type; /* JSON_TRUE for a boolean */
	bool required;
};

/* `known` ends with a NULL name. Any other member is an error that lists them. */
int options_check(const json_t *definition, const struct backend_option *known, struct error *err);
const char *option_or(const json_t *definition, const char *name, const char *fallback);
