#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "oci");
}

const struct engine runc_engine = {.template = template, .kill = kill_recorded};
const struct engine gvisor_engine = {.template = template, .kill = kill_recorded};
