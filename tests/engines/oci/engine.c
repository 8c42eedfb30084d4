#include "tests/engines/oci/engine.h"

json_t *oci_template(const char *runtime)
{
	return pack("{s:s, s:s+, s:{s:s}}", "backend", "oci", "image",
		    "tar:", engines_path("image.tar"), "options", "runtime", runtime);
}

static json_t *runc_template(void)
{
	return oci_template("runc");
}

static json_t *gvisor_template(void)
{
	return oci_template("runsc");
}

const struct engine runc_engine = {.template = runc_template, .kill = kill_recorded};
const struct engine gvisor_engine = {.template = gvisor_template, .kill = kill_recorded};
