#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "bubblewrap");
}

const struct engine bubblewrap_engine = {.template = template, .kill = kill_recorded};
const struct engine image_engine = {.template = template, .kill = kill_recorded};
