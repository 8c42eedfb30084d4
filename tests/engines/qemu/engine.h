/* What the tests of virtual machines share. */
#pragma once

#include "tests/engines/bubblewrap/images.h"
#include "tests/engines/engine.h"

#define SANDBOXES "/v1/sandboxes"

/* On the host, in the directory of the sandbox that has this id. */
const char *file_of(const char *id, const char *name);
/* What a command prints in the box. */
int64_t number_from(const char *command);
bool clock_is_within(int64_t margin_ms);
/* Posts `body`, and kills the server `delay_ms` after the file at `path` has come or gone, or after
 * the reply if that is sooner. */
void kill_server_during(const char *target, const char *body, const char *path, bool comes,
			int delay_ms);
