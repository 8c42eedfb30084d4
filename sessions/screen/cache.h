/* The last screen drawn of each recently shown terminal. Its repaint holds the terminal's whole
 * state, so the next one is drawn from there. */
#pragma once

#include "sessions/process.h"

struct checkpoint {
	json_t *screen; /* with its repaint; NULL for none. It is shared, so never change it. */
	/* The process's status that it was drawn from. */
	uint64_t sequence;
	uint64_t log_size;
};

/* The screen is borrowed until the next screen_cache_put. */
struct checkpoint screen_cache_get(const struct process *process);
/* Keeps a reference to the screen. */
void screen_cache_put(const struct process *process, struct checkpoint checkpoint);
