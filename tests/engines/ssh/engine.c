#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "ssh");
}

const struct engine ssh_engine = {.template = template, .kill = kill_recorded};
