#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s, s:s, s:{s:s}}", "backend", "qemu", "image",
		    text("tar:%s", engines_path("image.tar")), "options", "kernel",
		    engines_path("kernel.deb"));
}

const struct engine qemu_engine = {.template = template, .kill = kill_recorded};
