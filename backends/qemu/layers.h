/* A box's disk is its image's base disk under a stack of layers: the files 1.qcow2, 2.qcow2 and so
 * on, with gaps. QEMU writes to the top one. A sealed layer never changes, so snapshots and forks
 * share it.
 *
 * The directory alone says what the stack is. QEMU is told each file and its format, so no name in
 * a file is ever followed, and nothing but the confined QEMU reads a layer. QEMU reopens files by
 * name, so none is renamed while it runs. */
#pragma once

#include "backends/backend.h"

#include <sys/types.h>

/* The names in QEMU of the whole disk, and of the base disk. */
#define LAYERS_DRIVE "disk"
#define LAYERS_BASE_NODE "base"

struct layer {
	char file[40]; /* relative to the box's directory */
	char node[24]; /* its name in QEMU */
	unsigned number;
	uint64_t bytes;
	bool is_sealed;
};

/* Lowest first. A zeroed one is empty. */
struct layers {
	struct layer *items;
	size_t count;
};

/* Replaces what `layers` held. */
int layers_list(const struct box *box, struct layers *layers, struct error *err);
/* Puts an empty one on top, as large as the box's limit says, and lists them again. */
int layers_add(const struct box *box, uid_t owner, struct layers *layers, struct error *err);
/* Before QEMU starts: lists them, after adding one unless the top one can be written. */
int layers_prepare(const struct box *box, uid_t owner, struct layers *layers, struct error *err);
/* Seals the lowest `count`, to which no QEMU is writing. */
int layers_seal(const struct box *box, const struct layers *layers, size_t count,
		struct error *err);
/* The value of QEMU's -drive, given the box's directory as an option's value. The caller frees it.
 */
char *layers_describe(const struct layers *layers, const char *directory);
void layers_free(struct layers *layers);
/* Fails if a program that this needs is missing. */
int layers_check_tools(struct error *err);

#define auto_layers __attribute__((cleanup(layers_free)))
