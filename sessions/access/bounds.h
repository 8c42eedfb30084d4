/* What a template lets its users ask for. An operator has no bounds. */
#pragma once

#include "sessions/sandbox.h"

/* Checks a template's max_limits and max_egress. */
int bounds_check_template(const json_t *template, struct error *err);
/* For the whole settings of a new sandbox, which may come from a snapshot that is older than its
 * template, or that an operator gave more. It brings the controls that no request sets up to date.
 */
int bounds_apply_to_new(const struct caller *caller, json_t *settings, struct error *err);
/* For the settings that are to replace some of a sandbox's. */
int bounds_check_change(const struct caller *caller, const struct sandbox *sandbox,
			const json_t *changes, struct error *err);
