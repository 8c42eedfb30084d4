/* A terminal that takes any bytes. */
#pragma once

#include "sessions/screen/picture.h"

/* Start with a zeroed one, and give it a size. */
struct emulator {
	struct grid *grid;
	int rows, cols;
	struct modes modes;
	bool on_alternate;
	struct cursor main_cursor;
	/* While the owner sets this, modes are followed but nothing is drawn, which is far faster.
	 */
	bool skimming;
};

void emulator_resize(struct emulator *emulator, int rows, int cols);
/* Carries out the first token and returns its length, or 0 if it is unfinished. */
size_t emulator_step(struct emulator *emulator, const uint8_t *data, size_t length);
/* Carries out all that is finished, and returns its length. */
size_t emulator_write(struct emulator *emulator, const uint8_t *data, size_t length);
/* Leaves the emulator zeroed. The caller frees the picture. */
void emulator_finish(struct emulator *emulator, struct picture *picture);
