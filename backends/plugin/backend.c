#include "backends/backend.h"

static int check(const json_t *definition, struct error *err)
{
	return fail(err, E_UNSUPPORTED, "not built yet");
}

static int refuse(const struct box *box, struct error *err)
{
	return check(NULL, err);
}

const struct backend plugin_backend = {.name = "plugin",
				       .capabilities = (const char *const[]){NULL},
				       .check = check,
				       .probe = refuse,
				       .stop = refuse};
