/* What differs for a box whose root is an image, and whose user is root. */
#pragma once

#include "backends/bubblewrap/identity.h"

extern const struct interior image_interior;
/* Where bubblewrap mounts or writes in the root, besides the shares. Ends with a NULL target. */
extern const struct share image_places[];

/* Prepares the image, and makes the box's storage. */
int in_image_create(const struct box *box, struct image *image, struct error *err);
/* Mounts the root, and makes it the identity's. */
int in_image_open(const struct box *box, struct root *root, struct identity *identity,
		  struct error *err);
/* Adds the image's ENV, and the files that make its programs work in a sandbox. */
int in_image_add_settings(const struct box *box, const struct root *root, struct shares *shares,
			  struct error *err);
