/* Files and directories that QEMU, under the box's uid, must reach. */
#pragma once

#include "backends/backend.h"

/* Replaces it with one that anybody who can reach it may read. */
int file_write_readable(const char *path, const struct buf *content, struct error *err);
/* One that the box's uid can pass through. Fine if it is there. */
int box_make_directory(const struct box *box, const char *name, struct error *err);
