/* `tools: "auto"`: the toolchains on the server's PATH. Both of these block. */
#pragma once

#include "backends/backend.h"
#include "backends/mounts/shares.h"

/* If the box's definition asks for them, adds them and their variables to `shares`. What is there
 * already takes precedence. A directory that cannot be shared is left out. */
int toolchains_open(const struct box *box, const struct interior *interior, struct shares *shares,
		    struct error *err);
/* The directories on PATH with programs that a sandbox lacks by default, as the API lists them. */
json_t *toolchains_list(const struct backend_settings *settings, const struct interior *interior,
			struct error *err);
