/* The sandboxes that the server makes for templates. No caller can name their tenant. */
#pragma once

#include "sessions/sandbox.h"

#define TENANT_OF_TEMPLATES "_templates"

/* Starts one with the template's settings, but with this `egress`, which may be NULL, and with no
 * time limits. The caller has one reference. */
struct sandbox *own_sandbox_start(const char *name, const json_t *template, const char *id,
				  json_t *egress, struct snapshot *snapshot);
