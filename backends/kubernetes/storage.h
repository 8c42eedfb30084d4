/* What a box needs before a pod: its volume's claim, and the namespace's network policy. */
#pragma once

#include "backends/backend.h"

/* The backend's actions. */
box_action storage_create;
box_action storage_destroy;
