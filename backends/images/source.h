/* Private to backends/images: where an image comes from. */
#pragma once

#include "backends/images/image.h"

struct source {
	const struct box *box;
	const char *name;     /* as the definition has it */
	const char *location; /* without its prefix */
	char id[IMAGE_ID_SIZE];
	/* For `fetch`: the empty root to fill, a path that is free for scratch, and the ENV. */
	int root;
	const char *scratch;
	json_t *environment;
};

struct source_kind {
	const char *prefix;
	/* Sets the id of what the location holds now, cheaply. */
	int (*identify)(struct source *source, struct error *err);
	/* Fails rather than give anything but what has that id. */
	int (*fetch)(struct source *source, struct error *err);
};

extern const struct source_kind directory_source, archive_source, layout_source, registry_source;

/* Unpacks the image of an OCI layout that has only one. */
int layout_unpack(struct source *source, const char *directory, struct error *err);
bool registry_reference_is_valid(const char *reference);
