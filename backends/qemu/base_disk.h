/* The disk that all boxes of an image start from: an ext4 file system, about as small as can be. */
#pragma once

#include "backends/images/image.h"

struct base_disk {
	uint64_t bytes;
	uint64_t free_bytes;
};

/* Gives it to the box, and measures it. */
int base_disk_provide(const struct box *box, const struct image *image, struct base_disk *disk,
		      struct error *err);
/* Fails if a program that this needs is missing. */
int base_disk_check_tools(struct error *err);
