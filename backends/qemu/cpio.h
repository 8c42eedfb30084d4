/* The archives that make an initramfs. The kernel unpacks several, one after the other. */
#pragma once

#include "base/buf.h"

#include <sys/types.h>

/* Adds a regular file of root's. */
void cpio_add(struct buf *archive, const char *name, mode_t mode, const struct buf *content);
void cpio_end(struct buf *archive);
