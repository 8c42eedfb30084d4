/* Saving a box's memory and continuing from it, which only gVisor can do. */
#pragma once

#include "backends/backend.h"

/* A backend's `saves_memory`, `hibernate` and `wake`. */
bool memory_can_be_saved(const json_t *definition);
box_action memory_save;
box_action memory_restore;
/* For `stop`. */
box_action memory_discard;
