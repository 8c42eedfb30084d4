#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "qemu");
}

const struct engine qemu_engine = {.template = template, .kill = kill_recorded};
