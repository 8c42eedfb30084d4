/* A definition's `limits`, in the engine's terms. Engines drop what they cannot enforce, so each is
 * checked before and after. A refusal is an E_INVALID. */
#pragma once

#include "backends/backend.h"

/* Returns members for a container's HostConfig. */
json_t *docker_limits(const struct box *box, const json_t *image, struct error *err);
/* Judges the warnings that came with a new container. */
int docker_limits_confirm(const struct box *box, const json_t *warnings, struct error *err);
/* Blames the disk limit for the engine's refusal of a container, if it looks to be the cause. */
void docker_limits_explain(const struct box *box, struct error *err);
