/* Copying a regular file's bytes. */
#pragma once

#include <sys/types.h>

/* Copies some of the first `size` bytes, from *offset on, into a file that began empty, and
 * advances *offset. Shares blocks where the file system can, and leaves holes as they are. Returns
 * how many bytes it wrote, or -1 and errno. */
ssize_t content_copy_slice(int source, int target, off_t *offset, off_t size);
