/* The disk that all boxes of an image start from: an ext4 file system, about as small as can be. */
#pragma once

#include "backends/backend.h"

struct base_disk {
	uint64_t bytes;
	uint64_t free_bytes;
};

/* Gives it to the box with the image's ENV, unless the box has them. */
box_action base_disk_provide;
int base_disk_measure(const struct box *box, struct base_disk *disk, struct error *err);
/* Fails if a program that this needs is missing. */
int base_disk_check_tools(struct error *err);
