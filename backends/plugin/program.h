/* Running a plugin's program, once for each action. */
#pragma once

#include "backends/backend.h"

#define PLUGIN_TIMEOUT_MS 60000

/* Returns the answer once the program has exited. */
json_t *plugin_ask(const struct box *box, const struct box *snapshot, const char *action,
		   struct error *err);
/* Returns the link. The program is killed with its process group when that closes. */
box_action plugin_connect;
