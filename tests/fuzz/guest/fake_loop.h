/* The watches of guest/loop.h, without waiting. */
#pragma once

#include <stdbool.h>

/* Runs the watches that are ready. Returns whether there was one. */
bool watches_run(void);
