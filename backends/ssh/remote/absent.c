/* A remote box has no tools and no image. Defining their entry points here keeps the code behind
 * them, which needs libraries that cannot be linked statically, out of this program. */
#include "backends/images/image.h"
#include "backends/mounts/toolchains.h"

int toolchains_open(const struct box *box, const struct interior *interior, struct shares *shares,
		    struct error *err)
{
	return 0;
}

bool image_wanted(const json_t *definition)
{
	return false;
}

int image_check(const json_t *definition, struct error *err)
{
	return 0;
}

int image_prepare(const struct box *box, struct image *image, struct error *err)
{
	return fail(err, E_INVALID, "sandbar-remote takes no image");
}

bool image_id_of(const struct box *box, char id[IMAGE_ID_SIZE])
{
	*id = '\0';
	return false;
}

int image_use(const struct box *box, const char *id, struct error *err)
{
	return 0;
}

int image_release(const struct box *box, struct error *err)
{
	return 0;
}

void image_free(struct image *image)
{
}
