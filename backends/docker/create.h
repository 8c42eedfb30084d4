/* Making a box's container. */
#pragma once

#include "backends/backend.h"

/* The backend's `create`. */
box_action docker_create;
