/* A definition's `image`, unpacked once under the state directory and shared by its boxes. */
#pragma once

#include "backends/backend.h"

#define IMAGE_ID_SIZE 65

/* A zeroed one is none. */
struct image {
	char id[IMAGE_ID_SIZE]; /* hex digits; another content has another id */
	/* Its files, never to be changed. Under root they have their true owners and modes, and
	 * otherwise all are the server's user's. It holds no devices. Its symlinks are hostile. */
	char *root;
	/* A directory for what a backend derives from the image. The two are removed together. */
	char *directory;
	json_t *environment; /* its ENV: names and values */
};

/* Whether the definition, which may be NULL, has an image other than `host`. */
bool image_wanted(const json_t *definition);
/* For a backend's `check`: refuses a malformed name. */
int image_check(const json_t *definition, struct error *err);
/* For `create`, and again for `start`. The first call for a box fetches and unpacks the image if
 * need be, and reports progress. Every later one gives that very image, at once. */
int image_prepare(const struct box *box, struct image *image, struct error *err);
/* Returns whether the box has its image yet. */
bool image_id_of(const struct box *box, char id[IMAGE_ID_SIZE]);
/* Gives a stopped box, or a snapshot, an image that another has or lately had. */
int image_use(const struct box *box, const char *id, struct error *err);
/* For `destroy`, which must call it: lets go of the box's image, and removes those long unused. */
box_action image_release;
void image_free(struct image *image);

#define auto_image __attribute__((cleanup(image_free)))
