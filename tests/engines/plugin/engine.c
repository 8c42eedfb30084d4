#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "plugin");
}

const struct engine plugin_engine = {.template = template, .kill = kill_recorded};
