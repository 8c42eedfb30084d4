/* Private to backends/images: applying one archive's entries to an image's root.
 *
 * The archive may be hostile. The kernel resolves each name as if the root were "/", so neither
 * ".." nor a symlink leads out of it. Devices and extended attributes are left out. */
#pragma once

#include "base/map.h"
#include "base/tar/reader.h"

#include <sys/stat.h>

struct layer {
	int root;
	bool has_whiteouts;
	struct map written; /* with whiteouts: the entries so far, which those spare */
	/* The latest entry: its directory, as that was before we changed it, and its name there. */
	char *parent_path;
	int parent;
	struct stat parent_status;
	char *leaf; /* NULL if the entry makes nothing */
	int file;
};

/* Its context is a layer. */
extern const struct tar_visitor layer_visitor;

struct layer layer_open(int root, bool has_whiteouts);
void layer_close(struct layer *layer);
