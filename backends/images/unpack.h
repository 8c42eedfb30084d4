/* Private to backends/images: unpacking a tar archive into a source's root, with progress. */
#pragma once

#include "backends/images/producer.h"
#include "backends/images/source.h"

/* From the start of a file that is plain or compressed. `layer` says which of an OCI image's it is,
 * and is otherwise NULL. */
int unpack_file(const struct source *source, int fd, const char *layer, struct error *err);
/* From what a program prints, which is about `size` bytes. */
int unpack_output(const struct source *source, struct producer *producer, uint64_t size,
		  struct error *err);
