#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "docker");
}

const struct engine docker_engine = {.template = template, .kill = kill_recorded};
