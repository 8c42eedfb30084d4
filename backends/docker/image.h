/* Getting a definition's `image` into the engine. */
#pragma once

#include "backends/backend.h"

int docker_image_check(const json_t *definition, struct error *err);
/* Pulls or imports it unless the engine has it, and returns the engine's description of it. */
json_t *docker_image_obtain(const struct box *box, struct error *err);
/* Makes an image of a tar archive. `label` is NAME=VALUE, percent-encoded. */
int docker_image_import(const struct box *box, const char *name, const char *label, int fd,
			struct error *err);
