/* A line on standard error that shows how far a transfer is. It is drawn only on a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Set `label` in a zeroed one. Without a label, nothing is drawn. */
struct progress {
	const char *label;
	uint64_t total; /* 0 if it is not known */
	uint64_t done;
	int64_t started_ms;
	int64_t drawn_ms;
};

/* For each try. */
void progress_start(struct progress *progress, uint64_t total);
void progress_add(struct progress *progress, uint64_t bytes);
/* Draws the last state, and ends the line. */
void progress_end(struct progress *progress);
