#include "tests/engines/engine.h"

static json_t *template(void)
{
	return pack("{s:s}", "backend", "bubblewrap");
}

static json_t *template_with_image(void)
{
	return pack("{s:s, s:s+}", "backend", "bubblewrap", "image",
		    "tar:", engines_path("image.tar"));
}

const struct engine bubblewrap_engine = {.template = template, .kill = kill_recorded};
const struct engine image_engine = {.template = template_with_image, .kill = kill_recorded};
